import numpy as np
import pytest

from sportsrec_benchmarks.leaderboard import statistics
from sportsrec_benchmarks.scoring.events import EventRecords
from sportsrec_benchmarks.scoring.records import Records


def test_scores_worked_out_by_hand():
    columns = {
        "id": list("wxyz"),
        "group": list("wxyz"),
        "label": [0, 0, 1, 1],
        "decision": [0, 1, 1, 2],
        "step": [0, 1, 2, 1],
        "evidence": [[0.9, 0.1], [0.3, 0.7], [0.1, 0.9], [0.5, 0.5]],
        "whole_clip": [0, 0, 1, 0],
        "right_by_step": ["111", "001", "011", "00"],
    }
    settings = {"horizon": 3, "wait_cost": 0.1}
    scores = Records.from_json(columns, 2, settings).scores(settings)
    assert scores.pop("confusion_matrix") == [[1, 1, 0], [0, 1, 1]]
    assert scores.pop("accuracy_by_step") == [0.25, 0.5, 0.75]
    assert scores == pytest.approx(
        {
            "clips": 4,
            "return": (1 - 0.1 + 0.8 - 0.1) / 4,
            "accuracy": 0.5,
            "whole_clip_accuracy": 0.75,
            "mean_waits": 1,
            "macro_recall": 0.5,
            "macro_f1": (2 / 3 + 1 / 2) / 2,
            "auc": 0.75,
            "false_alarm_rate": 0.25,
            "evidence_mae": (0.1 + 0.7 + 0.1 + 0.5) / 4,
            "calibration_error": (0.2 + 0.7 + 0.5) / 4,
            "earliness": 0.75,
            "harmonic_mean": 1 / 3,
            "oracle_return": (1 + 0.8 + 0.9 + 0) / 4,
        },
        abs=1e-6,
    )


def test_event_scores_worked_out_by_hand():
    columns = {
        "id": ["r"],
        "group": ["r"],
        "steps": [300],
        "events": [[[0, 1.0, 2.5], [1, 5.0, 6.5], [0, 9.0, 10.0]]],
        # Too soon, a hit, a repeat, the wrong class, a hit at the last moment, too late.
        "named": [[[9, 0], [15, 0], [20, 0], [55, 0], [70, 1], [106, 0]]],
    }
    settings = {"step_seconds": 0.1, "false_alarm_cost": 0.25}
    assert EventRecords.from_json(columns, 2, settings).scores(settings) == pytest.approx(
        {
            "clips": 1,
            "return": (1 - 0.2 * 0.5 / 2) + 0.8 - 4 * 0.25,
            "mean_delay": (0.5 + 2) / 2,
            "precision": 2 / 6,
            "recall": 2 / 3,
            "f1": 4 / 9,
            "false_alarms_a_minute": 8,
            "hits": 2,
            "false_alarms": 4,
            "events": 3,
            "minutes": 0.5,
        },
        abs=1e-6,
    )


def clips_in(groups):
    unused = [None] * 6
    return Records(np.arange(400).astype(str), (np.arange(400) % groups).astype(str), *unused)


def test_intervals_are_paired_and_as_wide_as_theory_says():
    values = np.random.default_rng(0).normal(size=400)
    first, second = statistics.bootstrap_means([[(clips_in(4), values + x)] for x in (0, 0.01)])
    assert first.std() == pytest.approx(values.std() / 20, rel=0.05)
    assert second - first == pytest.approx(0.01)


def test_intervals_allow_for_groups_and_for_seeds():
    by_group = np.random.default_rng(0).normal(size=25)
    (grouped,) = statistics.bootstrap_means([[(clips_in(25), np.tile(by_group, 16))]])
    assert grouped.std() == pytest.approx(by_group.std() / 5, rel=0.05)
    (seeded,) = statistics.bootstrap_means([[(clips_in(4), np.full(400, x)) for x in (0, 0, 1, 1)]])
    assert seeded.std() == pytest.approx(0.25, rel=0.05)


def test_across_tasks():
    tasks = [np.array([0.0, 0.5]), np.array([0.7, 0.7, 0.7, 9.0, 9.0, 9.0])]
    assert statistics.interquartile_mean(tasks).value == pytest.approx(0.6)
    ours, theirs = [np.array([2, 3]), np.array([1])], [np.array([1, 2]), np.array([5])]
    assert statistics.probability_of_improvement(ours, theirs).value == pytest.approx(0.875 / 2)
