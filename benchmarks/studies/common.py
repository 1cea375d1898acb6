"""What several studies do."""

from collections.abc import Sequence

import numpy as np

from sportsrec_encoders.pipeline import Pipeline
from sportsrec_env.bank import Bank
from sportsrec_env.data import Clip


def accuracy_on(bank: Bank, clips: Sequence[Clip]) -> float:
    """Whole-clip accuracy of a bank's encoders on other clips."""
    pipeline = Pipeline.load(bank.path / "model")
    answers = [bank.class_names[pipeline.observe(clip)[1][-1, 0].argmax()] for clip in clips]
    return float(
        np.mean([answer == clip.label for answer, clip in zip(answers, clips, strict=True)])
    )
