"""The scores of a result."""

from typing import Any

import numpy as np
from sklearn import metrics

from sportsrec_benchmarks.scoring.records import Records

_CALIBRATION_BINS = 15


def compute_scores(records: Records, horizon: int, wait_cost: float) -> dict[str, Any]:
    """Macro means are over the classes that have test clips."""
    label, decision, evidence = records.label, records.decision, records.evidence
    classes, present = evidence.shape[1], np.unique(label)
    truth = np.eye(classes)[label]
    # The last column counts the clips that were given no answer.
    confusion = metrics.confusion_matrix(label, decision, labels=range(classes + 1))[:-1]
    false_alarms = (confusion.sum(0)[:-1] - confusion.diagonal())[present]
    macro = {"labels": present, "average": "macro", "zero_division": 0}
    _, recall, f1, _ = metrics.precision_recall_fscore_support(label, decision, **macro)
    accuracy = np.mean(decision == label)
    earliness = np.mean((records.step + 1) / records.lengths)
    scores = {
        "return": records.returns(wait_cost).mean(),
        "accuracy": accuracy,
        "whole_clip_accuracy": np.mean(records.whole_clip == label),
        "mean_waits": records.step.mean(),
        "macro_recall": recall,
        "macro_f1": f1,
        "auc": metrics.roc_auc_score(truth[:, present], evidence[:, present])
        if len(present) > 1
        else None,
        "false_alarm_rate": np.mean(
            false_alarms / np.maximum(len(label) - confusion.sum(1)[present], 1)
        ),
        "evidence_mae": metrics.mean_absolute_error(truth, evidence),
        "calibration_error": _calibration_error(evidence, label),
        "earliness": earliness,
        "harmonic_mean": 2 * accuracy * (1 - earliness) / max(accuracy + 1 - earliness, 1e-12),
        "oracle_return": records.oracle_returns(horizon, wait_cost).mean(),
        "accuracy_by_step": records.right(horizon).mean(0),
    }
    rounded = {name: x if x is None else np.round(x, 6).tolist() for name, x in scores.items()}
    return {"clips": len(label), **rounded, "confusion_matrix": confusion.tolist()}


def _calibration_error(evidence: np.ndarray, label: np.ndarray) -> float:
    """The mean gap between confidence and accuracy, over bins of confidence."""
    confidence, right = evidence.max(1), evidence.argmax(1) == label
    bins = np.minimum(confidence * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, confidence - right)).sum() / len(label))
