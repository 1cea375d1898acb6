"""What an encoder is."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from sportsrec_env.data import Layout


class Encoder(Protocol):
    """Anything with `embed`. Fitting, pooling, evidence, caching and streaming are added to it.

    It may also have:

    - `stream`: what it reads. By default `"rgb"`.
    - `make_head(signature)`: a new `Head`, to take over pooling over time, fitting or evidence.
    - `make_front(signature)`: a new `Front`, to prepare the features for whichever head is chosen.
    - `usual_head`: the name of that head, if the spec names none. By default `"probe"`.
    - `follow()`: a function that is given a clip's pictures one by one, in order, and whose results
      go to `embed` in their place. It may remember earlier pictures, as optical flow must.
    - `cache_key()`: a string that changes whenever its output would. Without one, its code, its
      attributes and its output on made-up samples are hashed.
    """

    def embed(self, samples: np.ndarray) -> np.ndarray:
        """Samples (N, ...) → float32 (N, D). Each row must depend on its own sample alone.

        `rgb` samples are uint8 (N, H, W, 3). `pose` samples are float32 (N, J, C + 1): two or
        three coordinates, which are 0 where the joint is unknown, and then 1 if it is known.
        """
        ...


@dataclass(frozen=True)
class Signature:
    """What a head is built for: the shape of one embedded sample, and the task."""

    shape: tuple[int, ...]
    classes: int
    layout: Layout | None = None
    horizon: int = 20
    class_names: tuple[str, ...] = ()


def steps_to_learn(horizon: int) -> int:
    """A little past the horizon, so that the evidence still holds at a long clip's end."""
    return horizon + horizon // 5 + 1
