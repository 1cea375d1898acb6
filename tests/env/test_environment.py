import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import InvalidAction, ResetNeeded
from gymnasium.vector import AutoresetMode
from hypothesis import given, settings
from hypothesis import strategies as st

from sportsrec_agents import SB3VecEnv, make_sb3_env
from sportsrec_env.envs.game import Game
from sportsrec_env.envs.raw_poses import RawPoses
from sportsrec_env.envs.wrappers import StopOrWait, VectorStopOrWait
from sportsrec_env.errors import SportsRecError
from sportsrec_env.play import play


@settings(max_examples=60, deadline=None, derandomize=True)
@given(clip=st.integers(0, 59), waits=st.integers(0, 10), answer=st.integers(0, 2))
def test_rules(cue_bank, clip, waits, answer):
    env = gym.make("SportsRec-v0", bank=cue_bank, split="test", wait_cost=0.03)
    observation, info = env.reset(options={"clip": clip})
    last, label = env.game.lengths[clip] - 1, env.game.labels[clip]
    for step in range(min(waits, last) + 1):
        assert info == {}
        assert observation[-2:] == pytest.approx([step / 8, float(step == last)])
        assert env.action_masks().tolist() == [True, True, True, step < last]
        observation, reward, ended, truncated, info = env.step(3 if step < waits else answer)
        assert not truncated
        assert ended == (step == min(waits, last))
        assert ended or reward == -0.03
    assert info == {"label": label}
    assert reward == (waits <= last and answer == label)


def test_observation_parts():
    env = gym.make("SportsRec-v0").unwrapped
    observation, parts = env.reset(seed=0)[0], env.observation_slices
    assert np.linalg.norm(observation[parts["embedding"]]) == pytest.approx(1, abs=1e-5)
    assert observation[parts["evidence"]].sum() == pytest.approx(1, abs=1e-5)
    assert env.wait_cost == 0.5 / env.horizon
    assert list(gym.make("SportsRec-v0", evidence=False).observation_slices) == [
        "embedding",
        "clock",
    ]


@pytest.mark.parametrize(("split", "share"), [("train", 0.5 * 18 / 19), ("val", 0), ("test", 0)])
def test_only_training_episodes_start_midway(split, share):
    observations, _ = gym.make_vec("SportsRec-v0", 4000, split=split).reset(seed=0)
    assert np.mean(observations[:, -2] > 0) == pytest.approx(share, rel=0.07)


def test_writing_to_an_observation_changes_nothing(cue_bank):
    for env in (
        gym.make("SportsRec-v0", bank=cue_bank),
        gym.make_vec("SportsRec-v0", 2, bank=cue_bank),
    ):
        first, _ = env.reset(seed=1)
        kept = first.copy()
        first[:] = 9
        assert np.array_equal(env.reset(seed=1)[0], kept)
        assert copy.deepcopy(env.spec).kwargs["bank"].hash == cue_bank.hash


def test_a_pickled_environment_goes_on_alike(cue_bank):
    env = gym.make("SportsRec-v0", bank=cue_bank)
    env.reset(seed=3, options={"clip": 0})
    twin = pickle.loads(pickle.dumps(env))
    assert np.array_equal(env.step(3)[0], twin.step(3)[0])
    assert np.array_equal(env.reset()[0], twin.reset()[0])


def confident(observations):
    evidence = observations[..., -5:-2]
    sure = (evidence.max(-1) > 0.9) | (observations[..., -1] > 0)
    return np.where(sure, evidence.argmax(-1), 3)


def test_every_form_gives_the_same_returns(cue_bank):
    options, clips = {"bank": cue_bank, "split": "test"}, np.arange(12)
    env, expected = gym.make("SportsRec-v0", **options), np.zeros(12)
    for clip in clips:
        observation, ended = env.reset(options={"clip": clip})[0], False
        while not ended:
            observation, reward, ended, _, _ = env.step(confident(observation))
            expected[clip] += reward
    assert expected.mean() > 0.7

    def first_returns(observations, step):
        returns, playing = np.zeros(12), np.ones(12, bool)
        while playing.any():
            observations, rewards, ended = step(confident(observations))[:3]
            returns += rewards * playing
            playing &= ~ended
        return returns

    for mode in AutoresetMode:
        envs = gym.make_vec("SportsRec-v0", 12, autoreset_mode=mode, **options)
        assert first_returns(envs.reset(options={"clip": clips})[0], envs.step) == pytest.approx(
            expected
        )
    adapter = make_sb3_env(12, **options)
    adapter.set_options([{"clip": clip} for clip in clips])
    assert first_returns(adapter.reset(), adapter.step) == pytest.approx(expected)


def test_next_step_autoreset_suits_gymnasiums_wrappers(cue_bank):
    envs = gym.make_vec("SportsRec-v0", 3, bank=cue_bank, split="test")
    envs = gym.wrappers.vector.RecordEpisodeStatistics(envs)
    envs.reset(seed=0)
    envs.step(np.full(3, 3))
    *_, info = envs.step(np.array([0, 3, 3]))
    assert info["episode"]["l"][0] == 2
    assert info["_label"].tolist() == [True, False, False]
    observations, rewards, ended, _, _ = envs.step(np.array([0, 3, 3]))
    assert (observations[0, -2], rewards[0], ended[0]) == (0, 0, False)


def test_sb3_is_told_of_endings_and_never_of_truncation(cue_bank):
    envs = make_sb3_env(2, bank=cue_bank, split="test")
    first = envs.reset()
    _, _, ended, infos = envs.step(np.array([0, 3]))
    assert ended.tolist() == [True, False]
    assert np.array_equal(infos[0]["terminal_observation"], first[0])
    assert not infos[0].get("TimeLimit.truncated")
    assert infos[1] == {}


@pytest.mark.parametrize("options", [[{}, {"clip": 3}], [{"clip": 3}, {}]])
def test_sb3_may_choose_the_clips_of_some_environments(options):
    envs, chosen = make_sb3_env(2), options.index({"clip": 3})
    envs.seed(0)
    expected = envs.reset()
    expected[chosen], _ = gym.make("SportsRec-v0").reset(options={"clip": 3})
    envs.seed(0)
    envs.set_options(options)
    assert np.array_equal(envs.reset(), expected)


def test_sb3_sees_one_environments_attributes_through_wrappers():
    native = gym.make_vec("SportsRec-v0", 2, autoreset_mode="SameStep", split="test")
    envs = SB3VecEnv(gym.wrappers.vector.ClipReward(VectorStopOrWait(native), 0, 1))
    envs.reset()
    assert envs.get_attr("action_space") == [gym.spaces.Discrete(2)] * 2
    assert envs.get_attr("horizon", 1) == [20]
    assert (envs.has_attr("action_masks"), envs.has_attr("nothing")) == (True, False)
    assert np.array_equal(envs.env_method("action_masks"), np.ones((2, 2), bool))
    assert envs.get_images() == [None, None]
    assert envs.metadata["render_fps"] == 10  # at which `VecVideoRecorder` plays


@pytest.mark.parametrize("wrapper", [StopOrWait, RawPoses, VectorStopOrWait, SB3VecEnv])
def test_wrappers_refuse_what_they_are_not_for(wrapper):
    single = wrapper in (StopOrWait, RawPoses)
    env = gym.make("SportsRecSense-v0") if single else gym.make_vec("SportsRec-v0", 2, "sync")
    with pytest.raises(SportsRecError, match=r"not for|not one of"):
        wrapper(env)


def test_raw_poses_hide_the_future_over_any_wrapper_and_pickle():
    env = RawPoses(gym.wrappers.NormalizeObservation(gym.make("SportsRec-v0", split="test")))
    env.reset(seed=0)
    twin = pickle.loads(pickle.dumps(env))
    ours, theirs = (each.step(14)[0] for each in (env, twin))
    assert ours["clock"] == pytest.approx([1 / 20, 0])
    assert ours["poses"].any((1, 2)).tolist() == [True] * 2 + [False] * 18
    assert np.array_equal(ours["poses"], theirs["poses"])


@pytest.mark.parametrize("context", ["spawn", "forkserver"])
def test_workers_find_the_environment(context):
    envs = gym.make_vec("SportsRec-v0", 2, "async", vector_kwargs={"context": context})
    observations, _ = envs.reset(seed=5)
    envs.close()
    assert np.array_equal(observations[0], gym.make("SportsRec-v0").reset(seed=5)[0])


def test_each_clip_is_scored_once_on_any_number_of_environments(cue_bank):
    class Counting:
        starts = 0

        def predict(self, observation, episode_start):
            self.starts += episode_start.sum()
            return confident(observation), None

    game, expected = Game(cue_bank, "test"), None
    for num_envs in (1, 2, 3, 7, 1024):
        policy = Counting()
        played = play(game, policy, num_envs=num_envs)
        records = [[*played.decisions], [*played.steps], [*played.returns]]
        expected = expected or records
        assert policy.starts == 60
        assert records == expected


def test_the_order_of_play_does_not_tell_the_label():
    class InFileOrder:
        def predict(self, observation):
            return np.arange(len(observation)) % 14, None

    assert play(gym.make("SportsRec-v0", split="test").game, InFileOrder()).score < 0.12


def test_stop_or_wait_names_the_likeliest_class(cue_bank):
    env = StopOrWait(gym.make("SportsRec-v0", bank=cue_bank, split="test"))
    envs = VectorStopOrWait(gym.make_vec("SportsRec-v0", 1, bank=cue_bank, split="test"))
    env.reset(options={"clip": 4})
    envs.reset(options={"clip": 4})
    for action in (1, 1, 1, 1, 0):
        assert env.action_masks().tolist() == envs.action_masks()[0].tolist() == [True, True]
        reward = env.step(action)[1]
        assert reward == envs.step(np.array([action]))[1][0]
    assert reward == 1
    with pytest.raises(InvalidAction):
        envs.step(1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"split": "dev"}, "Unknown split 'dev'"),
        ({"wait_cost": -1}, "wait_cost must"),
        ({"horizon": 99}, "too few for a horizon of 99"),
        ({"bank": "nowhere.bank"}, "no bank there"),
        ({"dataset": "nowhere"}, "no such folder"),
        ({"wait_cots": 1}, "wait_cots"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(SportsRecError, match=message):
        gym.make("SportsRec-v0", **arguments)


def test_bad_calls():
    env = gym.make("SportsRec-v0")
    with pytest.raises(ResetNeeded):
        env.step(0)
    env.reset()
    for action in (-1, 15, 0.5):
        with pytest.raises(InvalidAction):
            env.step(action)
    with pytest.raises(SportsRecError, match="'clip' must be an index"):
        env.reset(options={"clip": -1})
