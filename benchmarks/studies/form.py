"""Does `sportsrec coach` tell good form from bad? On Pose Trainer (Chen and Yang, 2018)."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sportsrec_agents.coaching import Coach, read_athlete
from sportsrec_agents.coaching.review import Measured
from sportsrec_benchmarks.studies import Rows
from sportsrec_env.data.images import list_folder
from sportsrec_env.progress import tracked


def good_or_bad(folder: Path, seeds: Sequence[int]) -> Rows:
    """The references are the exercise's other good clips, and any correction means "bad"."""
    verdicts = {}
    for exercise in tracked(
        [entry for entry in list_folder(folder) if entry.is_dir()], "Reviewing"
    ):
        files = sorted(exercise.glob("*.npy"))
        clips = {file: Measured(read_athlete(file, fps=30, layout="openpose-18")) for file in files}
        good = [file for file in files if "good" in file.stem]
        of_all = Coach([clips[file] for file in good])
        coaches = {file: Coach([clips[other] for other in good if other != file]) for file in good}
        verdicts[exercise.name] = [
            (file not in good, bool(coaches.get(file, of_all).review(clips[file]).corrections))
            for file in files
        ]
    verdicts["all"] = [verdict for some in verdicts.values() for verdict in some]
    rows = []
    for name, pairs in verdicts.items():
        bad, corrected = np.transpose(pairs)
        rates = {"good passed": 1 - corrected[~bad].mean(), "bad corrected": corrected[bad].mean()}
        rows.append(
            {
                "exercise": name,
                "clips": len(bad),
                **rates,
                "balanced accuracy": np.mean([*rates.values()]),
            }
        )
    return rows
