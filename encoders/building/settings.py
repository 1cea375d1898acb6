"""How a bank is to be made."""

import math
from dataclasses import dataclass
from numbers import Real

import numpy as np

from sportsrec_env.data import Dataset
from sportsrec_env.data.timing import count_steps
from sportsrec_env.envs.family import check_horizon
from sportsrec_env.errors import SportsRecError, collect, look_up
from sportsrec_env.ids import RECOGNISE, SENSE, STREAM, env_id

FUSIONS = ("concat", "vote", "scores", "adaptive", "learned", "sum", "joint")
_FUSIONS_OF = {RECOGNISE: FUSIONS, SENSE: FUSIONS[:1], STREAM: FUSIONS[:5]}
_USUAL_HORIZON, _USUAL_MEMORY, _CLIPS_TO_TIME = 20, 16, 100


@dataclass(frozen=True)
class BankSettings:
    """Everything that decides a bank, beside its clips and encoders.

    Attributes:
        env: The id or short name of the environment that it is for.
        step_seconds: The time between steps. By default the reader's, or from the clips' lengths.
        horizon: The most steps in an episode. Likewise. In a stream, the steps that heads pool.
        fusion: How the streams are joined.
        embedding_dim: The width of the fused embedding.
        copies: Augmented copies of each training clip. By default 20, and fewer in a large dataset.
        encoder_seed: Seeds the folds, the heads and the copies.
        device: `auto`, `cpu` or `cuda`.
        precision: `auto` for bf16 where the hardware has it, `fp32`, or `int8` for Swin on a CPU.
        quantised: Store observations at a third of the size. Each process then expands them.
    """

    env: str = RECOGNISE
    step_seconds: float | None = None
    horizon: int | None = None
    fusion: str = "concat"
    embedding_dim: int = 64
    copies: int | None = None
    encoder_seed: int = 0
    device: str = "auto"
    precision: str = "auto"
    quantised: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "env", env_id(self.env))
        fusions = look_up("environment with a bank:", self.env, _FUSIONS_OF)
        look_up("fusion", self.fusion, dict.fromkeys(fusions))
        look_up("precision", self.precision, dict.fromkeys(["auto", "fp32", "int8"]))
        check_horizon(self.horizon)
        step = self.step_seconds
        if step is not None and not (isinstance(step, Real) and 0.002 <= float(step) < math.inf):
            raise SportsRecError(f"step_seconds must be 0.002 or more, not {step!r}.")
        for name, least in (("embedding_dim", 1), ("copies", 0), ("encoder_seed", 0)):
            if (value := getattr(self, name)) is not None and value < least:
                raise SportsRecError(f"{name} must be {least} or more, not {value}.")

    def timing(self, dataset: Dataset) -> tuple[float, int]:
        """`step_seconds` and `horizon`. Unless given, they cover nine training clips in ten."""
        if self.env == STREAM:
            # A twentieth of an action, but fine enough for its rhythm and for a prompt answer.
            length = np.median([c.cut.end - c.cut.start for c in dataset.split("train") if c.cut])
            usual = float(np.clip(round(length / 20, 1), 0.1, 0.2))
            return float(self.step_seconds or usual), int(self.horizon or _USUAL_MEMORY)
        step, horizon = self.step_seconds or dataset.step_seconds, self.horizon
        horizon = horizon or (None if self.step_seconds else dataset.horizon)
        if step and horizon:
            return float(step), int(horizon)
        clips = dataset.split("train")
        streams = [
            next(iter(clip.streams.values())) for clip in clips[:: len(clips) // _CLIPS_TO_TIME + 1]
        ]
        times = collect(lambda stream: [sample.time for sample in stream], streams)
        length = float(np.percentile([clip[-1] for clip in times], 90))
        if not step:
            gaps = np.concatenate([np.diff(clip) for clip in times])
            frame = max(float(np.median(gaps)), 0.002) if len(gaps) else 0.1
            waits = max((horizon or _USUAL_HORIZON) - 2, 1)
            # A whole number of frames, at a rate that is not thrown off by rounded timestamps.
            step = math.ceil(length / waits / frame - 1e-3) or 1
            step /= round(1 / frame) if frame < 0.5 else 1 / frame
        return float(step), int(horizon or count_steps(length, step))
