"""From a folder of your own clips to a live recogniser.

Simulated pose files stand in for the clips here. Videos go in the same folders.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import gymnasium as gym
import numpy as np

from sportsrec_agents import Recognizer, train_run
from sportsrec_benchmarks.scoring.evaluator import evaluate
from sportsrec_env.sim import simulated_dataset

MOVES = ("golf_swing", "football_kick", "swimming_freestyle")


def write_clips(folder: Path) -> None:
    """clips/<class>/<athlete>/take.csv, with `time` and each joint's x and y."""
    for clip in simulated_dataset({"train": 12}, seed=1).clips:
        if clip.label in MOVES:
            poses = clip.streams["pose"].poses()
            points = np.where(poses.valid[..., None], poses.points, np.nan)
            columns = [f"{joint}_{axis}" for joint in poses.layout.joints for axis in "xy"]
            rows = np.column_stack([poses.times, points.reshape(len(points), -1)])
            path = folder / clip.label / clip.group / "take.csv"
            path.parent.mkdir(parents=True)
            np.savetxt(path, rows, "%.4f", ",", header=",".join(["time", *columns]), comments="")


with TemporaryDirectory() as scratch:
    clips = Path(scratch, "clips")
    write_clips(clips)

    game = gym.make("sportsrec_env:SportsRec-v0", dataset=clips, horizon=8).unwrapped.game
    run = train_run(Path(scratch, "run"), game, "actrans")
    print("return:", evaluate(run.agent, game.on("test"))["return"])

    recognizer = Recognizer.load(run.folder)
    new_athlete = simulated_dataset({"test": 1}, seed=2).clips
    for time, pose in next(c for c in new_athlete if c.label == "golf_swing").streams["pose"]:
        if recognizer.push(pose(), time):
            break
    decision = recognizer.finish()
    print(f"{decision.label} after {decision.seconds:.1f} s")
