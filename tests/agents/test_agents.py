import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import RecurrentPPO
from stable_baselines3 import DQN, PPO
from support import CUE

from sportsrec_agents import Run, Task, create_agent, list_agents, make_sb3_env, train_run
from sportsrec_agents.agent import Training
from sportsrec_agents.sb3.skeleton import SkeletonExtractor
from sportsrec_env.bank import Bank, BankWriter
from sportsrec_env.data import Clip
from sportsrec_env.envs.game import Game, GameOptions
from sportsrec_env.envs.raw_poses import RawPoses
from sportsrec_env.play import play

BLIND = {"random", "first-step", "last-step"}
QUICK = {"actrans", "dqn", "ppo-stop", "fixed-step", "threshold", "backward-induction"}


def fitted(name, game, **training):
    agent = create_agent(name, Task.of(game))
    agent.fit(game, Training(**training))
    return agent


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(n, marks=[pytest.mark.slow] * (n not in QUICK))
        for n in list_agents()
        if n not in BLIND
    ],
)
def test_every_agent_waits_for_the_cue_and_answers_right(cue_bank, tmp_path, name):
    steps = None if name == "actrans" else 60_000
    train_run(tmp_path / "run", Game(cue_bank), name, steps=steps)
    run = Run.load(tmp_path / "run")
    game = run.game("test")
    played = play(game, run.agent)
    assert np.mean(played.decisions == game.labels) >= 0.95
    assert played.steps.mean() == pytest.approx(CUE, abs=0.5)


def test_the_blind_rules(cue_bank):
    game = Game(cue_bank, "test")
    first, last, random = (
        play(game, fitted(n, game)) for n in ("first-step", "last-step", "random")
    )
    assert not first.steps.any()
    assert np.array_equal(last.steps, game.lengths - 1)
    assert np.array_equal(last.decisions, game.labels)
    assert set(random.decisions) == {0, 1, 2}
    assert 0.1 < np.mean(random.steps > 0) < 0.45


def test_actrans_gives_up_on_a_cue_that_costs_too_much(cue_bank):
    game = Game(cue_bank, options=GameOptions(wait_cost=0.4))
    assert play(game.on("test"), fitted("actrans", game, steps=60_000)).steps.mean() < 0.2


def test_actrans_sees_through_evidence_that_is_too_sure_at_one_step(tmp_path):
    """Step 0 claims 90% and is a guess. Step 1 claims 60% and is right."""
    pairs = [(label, guess) for label in (0, 1) for guess in (0, 1)] * 20
    clips = [Clip(str(n), str(label), {}) for n, (label, _) in enumerate(pairs)]
    record = {"class_names": ["0", "1"], "streams": [], "horizon": 2, "step_seconds": 1}
    writer = BankWriter(tmp_path, {"train": clips}, [2] * 80, record | {"embedding_dim": 1})
    for episode, (label, guess) in enumerate(pairs):
        evidence = [np.roll([0.9, 0.1], guess), np.roll([0.6, 0.4], label)]
        writer.write(episode, np.ones((2, 1)), np.array(evidence)[:, None])
    writer.finish()
    game = Game(Bank(tmp_path), options=GameOptions(wait_cost=0.3))
    agent = fitted("actrans", game, steps=20_000)
    gain = agent.policy.q_net.gain(torch.tensor(game.observations[:1]))
    assert gain.item() == pytest.approx(1 - 0.5 - 0.3, abs=0.05)


def test_actrans_is_a_dqn_whose_label_values_are_the_evidence(cue_bank):
    game = Game(cue_bank)
    agent = create_agent("actrans", Task.of(game))
    values = agent.policy.q_net(torch.tensor(game.observations[:9]))
    assert issubclass(agent.preset.algorithm, DQN)
    assert np.array_equal(values[:, :-1].detach(), game.evidence[:9])


def test_the_same_seed_gives_the_same_agent(cue_bank):
    agents = [fitted("ppo", Game(cue_bank), seed=seed, steps=9000) for seed in (1, 1, 2)]
    first, again, other = (torch.cat([p.flatten() for p in a.parameters()]) for a in agents)
    assert torch.equal(first, again)
    assert not torch.equal(first, other)


@pytest.mark.cuda
@pytest.mark.parametrize("name", ["actrans", "dqn"])
def test_training_on_a_gpu(cue_bank, tmp_path, name):
    train_run(tmp_path / "run", Game(cue_bank), name, steps=100_000, device="cuda")
    run = Run.load(tmp_path / "run")
    assert play(run.game("test"), run.agent).score > 0.75


@pytest.fixture
def memory_game(tmp_path):
    """Step 0 shows one bit and step 1 another, and the label needs both. Evidence is no help."""
    bits = [(a, b) for a in (0, 1) for b in (0, 1)] * 5
    clips = [Clip(str(n), str(2 * a + b), {}) for n, (a, b) in enumerate(bits)]
    record = {
        "class_names": list("0123"),
        "streams": [],
        "horizon": 2,
        "step_seconds": 1,
        "embedding_dim": 4,
    }
    writer = BankWriter(tmp_path, {"train": clips, "test": clips}, [2] * 40, record)
    for episode, (a, b) in enumerate(bits * 2):
        writer.write(episode, np.eye(4)[[a, 2 + b]], np.full((2, 1, 4), 0.25))
    writer.finish()
    return Game(Bank(tmp_path), options=GameOptions(wait_cost=0.01, random_starts=0))


@pytest.mark.slow
def test_a_cue_in_the_first_step_reaches_a_recurrent_agent(memory_game):
    agent = fitted("recurrent-ppo", memory_game, steps=40_000)
    assert play(memory_game.on("test"), agent, num_envs=7).score == pytest.approx(0.99)
    # SB3's own `predict`, which hands its state back and forth, goes through the evaluator alike.
    model = RecurrentPPO("MlpLstmPolicy", make_sb3_env(1, **memory_game.arguments))
    model.policy = agent.policy
    assert play(memory_game.on("test"), model, num_envs=7).score == pytest.approx(0.99)


def test_the_evaluator_passes_state_and_masks(memory_game):
    class Remembers:
        def predict(self, observation, state, action_masks):
            bit = observation[:, :4].argmax(1) % 2
            return np.where(action_masks[:, -1], 4, 0 if state is None else 2 * state + bit), bit

    assert play(memory_game.on("test"), Remembers(), num_envs=3).score == pytest.approx(0.99)


@pytest.mark.parametrize("frozen", [True, False])
def test_the_skeleton_extractor_starts_fitted_and_learns_unless_frozen(fused_bank, frozen):
    env = RawPoses(gym.make("SportsRec-v0", bank=fused_bank))
    options = {"bank": fused_bank.path, "frozen": frozen}
    extractor = {
        "features_extractor_class": SkeletonExtractor,
        "features_extractor_kwargs": options,
    }
    model = PPO(
        "MultiInputPolicy", env, n_steps=16, batch_size=16, n_epochs=1, policy_kwargs=extractor
    )
    start = SkeletonExtractor(env.observation_space, **options).state_dict()

    def unchanged():
        now = model.policy.features_extractor.state_dict()
        return all(torch.equal(start[name], now[name].cpu()) for name in start)

    assert unchanged()
    model.learn(16)
    assert unchanged() == frozen


def test_raw_poses_show_nothing_of_what_is_to_come():
    env = RawPoses(gym.make("SportsRec-v0", split="test"))
    env.reset(options={"clip": 5})
    observation = env.step(14)[0]
    assert observation in env.observation_space
    assert observation["poses"].any((1, 2)).tolist() == [True, True] + [False] * 18
