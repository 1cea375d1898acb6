"""The scores of one decision for each clip."""

from typing import Any

import numpy as np
from sklearn import metrics

_CALIBRATION_BINS = 15


def classification_scores(
    label: np.ndarray, decision: np.ndarray, evidence: np.ndarray
) -> dict[str, Any]:
    """Macro means are over the classes that have test clips."""
    classes, present = evidence.shape[1], np.unique(label)
    truth = np.eye(classes)[label]
    # The last column counts the clips that were given no answer.
    confusion = metrics.confusion_matrix(label, decision, labels=range(classes + 1))[:-1]
    false_alarms = (confusion.sum(0)[:-1] - confusion.diagonal())[present]
    macro = {"labels": present, "average": "macro", "zero_division": 0}
    _, recall, f1, _ = metrics.precision_recall_fscore_support(label, decision, **macro)
    return {
        "accuracy": np.mean(decision == label),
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
        "confusion_matrix": confusion,
    }


def event_scores(
    hits: float, false_alarms: float, events: float, minutes: float
) -> dict[str, float]:
    return {
        "precision": hits / max(hits + false_alarms, 1),
        "recall": hits / max(events, 1),
        "f1": 2 * hits / max(hits + false_alarms + events, 1),
        "false_alarms_a_minute": false_alarms / minutes,
    }


def _calibration_error(evidence: np.ndarray, label: np.ndarray) -> float:
    """The mean gap between confidence and accuracy, over bins of confidence."""
    confidence, right = evidence.max(1), evidence.argmax(1) == label
    bins = np.minimum(confidence * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, confidence - right)).sum() / len(label))
