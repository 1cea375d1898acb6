import gymnasium as gym
import numpy as np
import pytest
import torch

from sportsrec_agents import TorchVectorEnv


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def test_it_plays_as_the_numpy_environment_does(cue_bank, device):
    options, clips = {"bank": cue_bank, "split": "test"}, {"clip": np.arange(60)}
    ours = TorchVectorEnv(60, device=device, **options)
    twin = gym.make_vec("SportsRec-v0", 60, autoreset_mode="SameStep", **options)
    assert np.array_equal(ours.reset(options=clips)[0].cpu(), twin.reset(options=clips)[0])
    rng, playing = np.random.default_rng(0), np.ones(60, bool)
    while playing.any():
        assert np.array_equal(ours.action_masks().cpu()[playing], twin.action_masks()[playing])
        actions = rng.choice(4, 60, p=[0.05, 0.05, 0.05, 0.85])
        observations, rewards, ended, _, info = ours.step(torch.tensor(actions, device=device))
        _, their_rewards, their_ended, _, their_info = twin.step(actions)
        assert observations.device.type == device
        assert not observations[ended, -2].any()
        for a, b in [
            (rewards, their_rewards),
            (ended, their_ended),
            (info["final_obs"], their_info["final_obs"]),
            (info["final_info"]["label"], their_info["final_info"]["label"]),
        ]:
            assert np.allclose(a.cpu()[playing], b[playing])
        playing &= ~their_ended


def test_it_takes_a_generator_and_its_own_spaces_actions(cue_bank):
    envs = TorchVectorEnv(8, device="cpu", bank=cue_bank)
    expected, _ = envs.reset(seed=1)
    envs.np_random = np.random.default_rng(1)
    assert torch.equal(envs.reset()[0], expected)
    actions = envs.action_space.sample()
    assert envs.step(actions)[2][actions < 3].all()
