import gymnasium as gym
import numpy as np
import pytest
from support import MeanColour

from sportsrec_agents import Task, create_agent
from sportsrec_agents.agent import Training
from sportsrec_env.coaching import athletes
from sportsrec_env.play import play
from sportsrec_env.sim.drills import DRILLS

COACH, SILENCE = "SportsCoach-v0", 12
DRILL = DRILLS["freestyle"]


def with_fault(name):
    athlete = athletes.draw_athletes(np.random.default_rng(0), 1)
    athlete["fault"][:] = athlete["habit"][:] = 0.8 * (np.array(DRILL.faults) == name)
    athlete["uptake"][:] = [0.7, 0.1] * 6
    return athlete


def after(athlete, *cues):
    for cue in cues:
        athletes.repeat(athlete, np.array([cue]))
    return athletes.technique(athlete, DRILL)[0]


def test_the_largest_deviation_can_be_a_symptom_whose_cue_does_nothing():
    athlete = with_fault("head_up")
    largest = np.abs(athletes.deviations(athlete, DRILL)[0]).argmax()
    assert DRILL.faults[np.abs(DRILL.effects[:, largest]).argmax()] == "sinking_legs"
    start = after(athlete)
    assert after(with_fault("head_up"), DRILL.cues.index("Lift your hips.")) == pytest.approx(start)
    assert after(with_fault("head_up"), 0) > after(with_fault("head_up"), 1) + 0.1 > start + 0.1


def test_athletes_forget_in_part_and_too_many_cues_hurt():
    start, cued = after(with_fault("head_up")), after(with_fault("head_up"), 0)
    assert start + 0.03 < after(with_fault("head_up"), 0, *[SILENCE] * 40) < cued - 0.03
    assert (
        after(with_fault("head_up"), 0, 0, 0)
        < after(with_fault("head_up"), 0, SILENCE, SILENCE) - 0.05
    )


@pytest.mark.parametrize("drill", DRILLS)
def test_rewards_add_up_to_the_gain_in_technique(drill):
    env, totals = gym.make(COACH, drill=drill, split="test", horizon=6), []
    for cues in ([SILENCE] * 6, [0, SILENCE, 3, SILENCE, 5, SILENCE]):
        env.reset(options={"clip": 2})
        steps = [env.step(cue) for cue in cues]
        assert [step[2] for step in steps] == [False] * 5 + [True]
        totals.append((sum(step[1] for step in steps), steps[-1][4]["technique"]))
    (silent, before), (gain, technique) = totals
    assert (silent, technique) == pytest.approx((0, before + gain))
    assert len(set(env.class_names)) == 12
    assert np.abs(env.game.drill.effects).max(1).all()


def test_test_athletes_are_never_met_in_training():
    met = gym.make_vec(COACH, 3000).reset(seed=0)[0]
    held_out = gym.make_vec(COACH, 500, split="test").reset(options={"clip": np.arange(500)})[0]
    assert len({row.tobytes() for row in [*met, *held_out]}) == 3500


class Reading(MeanColour):
    def embed_text(self, sentences):
        return np.array(
            [[len(sentence), sentence.count(" "), sentence.count("e")] for sentence in sentences]
        )


def test_an_encoder_shows_the_repetition_and_the_cue():
    env = gym.make(COACH, encoder=Reading())
    env.reset(seed=0)
    cued, silent = (
        env.step(action)[0][env.observation_slices["embedding"]] for action in (3, SILENCE)
    )
    assert np.linalg.norm(
        [cued[:64], cued[64:], silent[:64], silent[64:]], axis=1
    ) == pytest.approx([1, 1, 1, 0])


def test_a_named_encoder_is_made_once_for_all_environments(monkeypatch):
    made = []
    monkeypatch.setattr(MeanColour, "__init__", lambda self: made.append(type(self)))
    env = gym.make(COACH, encoder="support:MeanColour")
    gym.make_vec(COACH, 2, **env.game.on("val").arguments)
    assert made == [MeanColour]


def test_no_horizon_is_the_usual_one():
    assert gym.make(COACH, horizon=None).horizon == 30


@pytest.mark.slow
def test_q_learning_beats_silence_and_the_largest_deviation():
    game, intervals = gym.make(COACH).game, []
    for name in ("dqn", "silence", "largest-deviation"):
        agent = create_agent(name, Task.of(game))
        agent.fit(game, Training(steps=100_000))
        returns = play(game.on("test"), agent).returns
        intervals.append(returns.mean() + np.array([-2, 2]) * returns.std() / len(returns) ** 0.5)
    assert intervals[0][0] > max(intervals[1][1], intervals[2][1]) + 0.02
