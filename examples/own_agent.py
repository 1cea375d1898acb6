"""Your own agent through the evaluator that scores ours.

From this folder, `sportsrec run --agent own_agent:Patient` also writes a leaderboard result.
"""

import json
from pathlib import Path

import gymnasium as gym
import numpy as np

from sportsrec_benchmarks.scoring.evaluator import evaluate


class Patient:
    """Answers once the best class leads by a margin, which it finds by trial and error."""

    learns_from = "rewards"

    def fit(self, env: gym.Env) -> None:
        part = env.unwrapped.observation_slices["evidence"]
        self.start, returns = part.start, {}
        for self.margin in (0.2, 0.4, 0.6, 0.8):
            returns[self.margin] = sum(self._play(env) for _ in range(300))
        self.margin = max(returns, key=returns.get)

    def predict(self, observations: np.ndarray, action_masks: np.ndarray) -> tuple:
        evidence = observations[:, self.start : -2]
        second, best = np.sort(evidence)[:, -2:].T
        waits = (best - second < self.margin) & action_masks[:, -1]
        return np.where(waits, evidence.shape[1], evidence.argmax(1)), None

    def save_to(self, folder: Path) -> None:
        (folder / "patient.json").write_text(json.dumps(vars(self)))

    def load_from(self, folder: Path) -> None:
        vars(self).update(json.loads((folder / "patient.json").read_text()))

    def _play(self, env: gym.Env) -> float:
        (observation, _), total, ended = env.reset(), 0.0, False
        while not ended:
            actions, _ = self.predict(observation[None], env.unwrapped.action_masks()[None])
            observation, reward, ended, _, _ = env.step(actions[0])
            total += reward
        return total


if __name__ == "__main__":
    env, agent = gym.make("sportsrec_env:SportsRec-v0"), Patient()
    env.reset(seed=0)
    agent.fit(env)
    print("return:", evaluate(agent, env.unwrapped.game.on("test"))["return"])
