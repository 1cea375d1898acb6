import numpy as np
import pytest

from sportsrec_env.errors import SportsRecError
from sportsrec_env.sim import simulated_dataset, simulated_sessions
from sportsrec_env.sim.body import HIGH, LOW
from sportsrec_env.sim.clips import Take
from sportsrec_env.sim.moves import MOVES
from sportsrec_env.sim.performance import Athlete, perform

TIMES = np.arange(55) / 30


def performed(move, seed=0):
    rng = np.random.default_rng(seed)
    return perform(MOVES[move], Athlete.draw(rng), TIMES, rng)


@pytest.mark.parametrize("move", MOVES)
def test_bodies_are_rigid_and_move_smoothly_within_their_limits(move):
    performance = performed(move)
    points = performance.points
    assert ((performance.angles >= LOW) & (performance.angles <= HIGH)).all()
    for a, b in ("left_hip", "left_knee"), ("right_elbow", "right_wrist"):
        assert np.ptp(np.linalg.norm(points[a] - points[b], axis=1)) < 1e-6
    assert np.linalg.norm(np.diff(points["pelvis"], axis=0), axis=1).max() < 0.2


def test_some_moves_differ_only_in_the_picture():
    tennis, badminton = performed("tennis_forehand"), performed("badminton_drive")
    assert np.array_equal(tennis.angles, badminton.angles)
    assert tennis.move.implement != badminton.move.implement


def test_some_moves_share_a_wind_up_and_part_at_varying_moments():
    partings = set()
    for seed in range(8):
        smash, drop = (performed(f"badminton_{stroke}", seed) for stroke in ("smash", "drop"))
        partings.add(int((np.abs(smash.angles - drop.angles).max(1) > 12).argmax()))
    assert min(partings) > 10
    assert len(partings) > 3


def test_a_seed_decides_a_clip():
    takes = [Take((seed, 1, 2), "golf_swing", 64) for seed in (0, 0, 1)]
    for sample in (lambda take: take.poses().packed(), lambda take: take.painter().paint(9)):
        first, again, other = map(sample, takes)
        assert np.array_equal(first, again)
        assert not np.array_equal(first, other)


def test_no_athlete_is_in_two_splits():
    clips = simulated_dataset().clips
    assert len({(clip.group, clip.split) for clip in clips}) == len({clip.group for clip in clips})
    assert len({clip.streams["pose"].fingerprint for clip in clips}) == len(clips)


def test_bad_arguments_are_named():
    for simulate in (simulated_dataset, simulated_sessions):
        with pytest.raises(SportsRecError, match="Unknown split 'validation'"):
            simulate({"validation": 1})
    for option, value in (("seed", -1), ("frame_size", 0), ("picture_fps", 0)):
        with pytest.raises(SportsRecError, match=f"{option} must be"):
            simulated_dataset(**{option: value})


def test_a_dataset_is_made_again_from_its_source():
    first = simulated_dataset({"test": 1}, seed=3, frame_size=48, picture_fps=10, shifted=True)
    ours, again = (d.clips[0].streams["rgb"] for d in (first, simulated_dataset(**first.source)))
    assert ours.fingerprint == again.fingerprint
