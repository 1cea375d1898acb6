"""What holds for every environment that we register."""

import pickle
import subprocess
import sys
import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import InvalidAction, ResetNeeded
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.env_checker import check_env as check_sb3_env

from sportsrec_agents import make_sb3_env
from sportsrec_env.bank import BUILTIN_BANKS
from sportsrec_env.errors import SportsRecError

IDS = [name for name in gym.registry if name.startswith("Sports")]
every = pytest.mark.parametrize("name", IDS)


def test_there_are_four():
    assert IDS == ["SportsRec-v0", "SportsRecSense-v0", "SportsRecStream-v0", "SportsCoach-v0"]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *((name, {}) for name in IDS),
        *((name, {"split": "test", "evidence": False}) for name in IDS[:3]),
        ("SportsRec-v0", {"horizon": 5}),
    ],
)
def test_checkers_pass_without_warnings(name, options):
    with warnings.catch_warnings(action="error"):
        check_env(gym.make(name, **options).unwrapped, skip_render_check=bool(options))
        check_sb3_env(gym.make(name, **options))


def test_making_them_needs_neither_torch_nor_a_network():
    program = (
        "import socket, sys; socket.socket.connect = None; import gymnasium as gym;"
        "gym.make('sportsrec_env:SportsRec-v0').reset();"
        "assert not {'av', 'scipy'} & set(sys.modules);"
        f"[gym.make(name).reset() for name in {IDS}]; assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def habit(env, step):
    """Mostly waits, in each way that there is."""
    actions = env.single_action_space.n if hasattr(env, "num_envs") else env.action_space.n
    return (
        step % env.wait_action
        if step % 11 == 10
        else actions - 1 - (step % 2) * (actions - 1 - env.wait_action)
    )


@every
def test_twins_and_pickles_go_on_alike(name):
    envs = [gym.make(name), gym.make(name)]
    assert np.array_equal(*(env.reset(seed=4)[0] for env in envs))
    envs.append(pickle.loads(pickle.dumps(envs[0])))
    for step in range(40):
        first, *others = (env.step(habit(env, step)) for env in envs)
        assert first[0] in envs[0].observation_space
        assert all(
            np.array_equal(first[0], other[0]) and first[1:] == other[1:] for other in others
        )
        if first[2]:
            assert len({env.reset()[0].tobytes() for env in envs}) == 1


@every
def test_every_form_plays_the_same_game(name):
    env, clips, expected = gym.make(name, split="test"), np.array([0, 5, 3]), []
    for clip in clips:
        env.reset(options={"clip": clip})
        steps = [env.step(habit(env, 0))]
        while not steps[-1][2]:
            steps.append(env.step(habit(env, len(steps))))
        expected.append((sum(step[1] for step in steps), len(steps)))

    def first_episodes(step):
        totals, playing, count = np.zeros((3, 2)), np.ones(3, bool), 0
        while playing.any():
            rewards, ended = step(np.full(3, habit(env, count)))[1:3]
            totals += np.c_[rewards * playing, playing]
            playing, count = playing & ~ended, count + 1
        return pytest.approx(totals, abs=1e-4)

    for mode in AutoresetMode:
        envs = gym.make_vec(name, 3, autoreset_mode=mode, split="test")
        envs.reset(options={"clip": clips})
        assert first_episodes(envs.step) == np.array(expected)
    adapter = make_sb3_env(3, name, split="test")
    adapter.set_options([{"clip": clip} for clip in clips])
    adapter.reset()
    assert first_episodes(adapter.step) == np.array(expected)


@every
def test_vectors_render_and_refuse_bad_calls(name):
    envs = gym.make_vec(name, 2, render_mode="rgb_array")
    with pytest.raises(ResetNeeded):
        envs.step(np.zeros(2, int))
    envs.reset(seed=0)
    with pytest.raises(InvalidAction):
        envs.step(np.full(2, envs.single_action_space.n))
    first, second = envs.render()
    assert first.shape == (360, 640, 3)
    assert not np.array_equal(first, second)
    with pytest.raises(SportsRecError, match="wait_cots"):
        gym.make(name, wait_cots=1)


@every
def test_a_generator_that_is_set_takes_over_at_once(name):
    for env in (gym.make(name), gym.make_vec(name, 4)):
        expected, _ = env.reset(seed=1)
        env.reset(seed=2)
        env.np_random = np.random.default_rng(1)
        assert np.array_equal(env.reset()[0], expected)


@every
def test_masks_need_an_episode(name):
    for env in (gym.make(name), gym.make_vec(name, 2)):
        with pytest.raises(ResetNeeded):
            env.action_masks()


@every
def test_a_reset_mask_is_one_boolean_for_each(name):
    envs, middle = gym.make_vec(name, 3, autoreset_mode="Disabled"), np.array([False, True, False])
    with pytest.raises(ResetNeeded):
        envs.reset(options={"reset_mask": middle})
    before, _ = envs.reset(seed=0)
    assert np.array_equal((envs.reset(options={"reset_mask": middle})[0] != before).any(1), middle)
    for mask in ([0, 1, 2], np.ones(2, bool), np.ones(4, bool)):
        with pytest.raises(SportsRecError, match="must be 3 booleans"):
            envs.reset(options={"reset_mask": mask})


def test_an_unknown_autoreset_mode_lists_the_choices():
    with pytest.raises(SportsRecError, match="Choose from: NextStep, SameStep, Disabled"):
        gym.make_vec("SportsRec-v0", 2, autoreset_mode="same_step")


def test_a_bank_is_for_one_environment():
    with pytest.raises(SportsRecError, match="is a bank for SportsRecSense-v0"):
        gym.make("SportsRec-v0", bank=BUILTIN_BANKS["SportsRecSense-v0"])


def test_the_further_banks_add_less_than_8_mb():
    files = [file for name in IDS[1:3] for file in BUILTIN_BANKS[name].rglob("*.*")]
    assert 1e6 < sum(file.stat().st_size for file in files) < 8e6
