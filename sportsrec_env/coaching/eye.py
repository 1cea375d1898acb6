"""An encoder's view of a repetition, and of the cue that came before it."""

from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from sportsrec_env.coaching.athletes import deviations, draw_athletes
from sportsrec_env.envs.base import upward
from sportsrec_env.envs.batched import State
from sportsrec_env.errors import SportsRecError
from sportsrec_env.sim.clips import FRAME_SIZE
from sportsrec_env.sim.drills import Drill
from sportsrec_env.sim.repetitions import Repetition

_WIDTH = 64


class Eye:
    """Embeds the four moments of each repetition, as they are played. No bank could hold them all.

    An encoder that can also embed text adds the latest cue.
    """

    def __init__(self, encoder: Any, drill: Drill) -> None:
        self._branch, *others = upward("make_branches")(encoder)
        if others or self._branch.stream not in ("rgb", "pose"):
            raise SportsRecError("A coach takes one encoder, which reads `rgb` or `pose`.")
        self._drill, rng = drill, np.random.default_rng(0)
        self._usual = self._features(deviations(draw_athletes(rng, 1), drill)[0], 0)
        self._sketch = rng.normal(size=(len(self._usual), _WIDTH))
        self._cues = np.zeros((len(drill.cues), 0))
        if hasattr(self._branch.encoder, "embed_text"):
            cues = self._branch.encoder.embed_text(drill.cues)
            self._cues = _unit((cues - cues.mean(0)) @ rng.normal(size=(cues.shape[1], _WIDTH)))
        self.width = _WIDTH + self._cues.shape[1]

    def embed(self, state: State) -> np.ndarray:
        pairs = zip(deviations(state, self._drill), state["luck"], strict=True)
        seen = np.stack([self._features(*pair) for pair in pairs]) - self._usual
        return np.hstack([_unit(seen @ self._sketch), (state["recent"] == 1) @ self._cues])

    def _features(self, deviation: np.ndarray, seed: int) -> np.ndarray:
        repetition = Repetition(self._drill, deviation, seed)
        if self._branch.stream == "pose":
            return self._branch.embed(repetition.poses(FRAME_SIZE).packed()).ravel()
        painter = repetition.painter(FRAME_SIZE)
        frames = [painter.paint(moment) for moment in range(len(self._drill.moments))]
        return self._branch.embed(np.stack(frames)).ravel()


_EYES: WeakValueDictionary[tuple[str, Drill], Eye] = WeakValueDictionary()


def open_eye(encoder: Any, drill: Drill) -> Eye:
    """Games share the eye of a named encoder while any of them lives, so its model loads once.

    An object is loaded already, and its weights may have changed, so it gets a new eye.
    """
    if not isinstance(encoder, str):
        return Eye(encoder, drill)
    eye = _EYES[encoder, drill] = _EYES.get((encoder, drill)) or Eye(encoder, drill)
    return eye


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9)
