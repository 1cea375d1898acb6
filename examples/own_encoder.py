"""Your own encoder on the built-in clips. It needs one method: the rest is added to it.

From this folder it also runs as `sportsrec run --encoder own_encoder:Silhouette`.
"""

import gymnasium as gym
import numpy as np

from sportsrec_agents import Task, create_agent
from sportsrec_agents.agent import Training
from sportsrec_benchmarks.scoring.evaluator import evaluate


class Silhouette:
    stream = "pose"  # leave this out to get RGB frames

    def embed(self, poses: np.ndarray) -> np.ndarray:
        """(N, joints, 3) of x, y and "is known" → (N, D): each joint's distance from the middle."""
        points, known = poses[..., :2], poses[..., 2:]
        middle = (points * known).sum(1, keepdims=True) / known.sum(1, keepdims=True).clip(1)
        return np.abs((points - middle) * known).reshape(len(poses), -1)


if __name__ == "__main__":
    game = gym.make("sportsrec_env:SportsRec-v0", encoder=Silhouette()).unwrapped.game
    agent = create_agent("threshold", Task.of(game))
    agent.fit(game, Training())
    print("return:", evaluate(agent, game.on("test"))["return"])
