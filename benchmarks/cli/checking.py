"""`check` and `check-encoder`."""

from argparse import Namespace
from collections import Counter

import numpy as np

from sportsrec_benchmarks.cli.options import READING, given
from sportsrec_benchmarks.terminal import print_table, printable
from sportsrec_env.bank import SPLITS
from sportsrec_env.data.survey import survey
from sportsrec_env.errors import raise_together
from sportsrec_env.readers import open_dataset


def check(arguments: Namespace) -> None:
    from sportsrec_encoders.building.folds import assign_folds

    opened = open_dataset(arguments.dataset, **given(arguments, READING))
    found = survey(opened, lambda d: assign_folds(d.split("train"), d.class_names, 0)[1])
    dataset = found.dataset
    rows: list[list[object]] = [
        ["Class", "Clips", *SPLITS, "Groups", "Shortest", "Median", "Longest"]
    ]
    for name in dataset.class_names:
        clips = [clip for clip in dataset.clips if clip.label == name]
        splits, groups = (
            Counter(clip.split for clip in clips),
            {clip.group for clip in clips} - {None},
        )
        seconds = np.percentile([found.seconds[clip.id] for clip in clips] or [0], [0, 50, 100])
        counts = len(clips), *(splits[split] for split in SPLITS), len(groups)
        rows.append([name, *counts, *(f"{length:.2f} s" for length in seconds)])
    groups = {clip.group for clip in dataset.clips} - {None}
    title = (
        f"{dataset.name} ({dataset.source['format']}): {len(dataset.clips)} readable clips in "
        f"{len(groups)} groups, with {', '.join(dataset.stream_names)}"
    )
    print_table(title, rows)
    for note in dataset.notes:
        print(printable(note))
    raise_together(found.problems)
    print(
        "No broken files, and no leaks but those noted."
        if dataset.official
        else "No broken files, and no leaks."
    )


def check_encoder(arguments: Namespace) -> None:
    from sportsrec_encoders.branch import make_branches
    from sportsrec_encoders.examine import examine

    dataset = open_dataset(arguments.dataset) if arguments.dataset else None
    streams = dataset.stream_names if dataset else ()
    problems = []
    for branch in make_branches(
        arguments.spec, streams, **given(arguments, ("device", "precision"))
    ):
        findings, speeds = examine(branch, dataset, arguments.device)
        rows = [(name, "FAILED" if problem else "passed") for name, problem in findings.items()]
        print_table(f"{branch.label}, on {branch.stream}", [("Check", ""), *rows, *speeds.items()])
        problems += [f"{branch.name}: {problem}." for problem in findings.values() if problem]
    raise_together(problems)
