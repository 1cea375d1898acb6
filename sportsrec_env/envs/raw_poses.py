"""Raw poses as observations, for those who train a skeleton encoder with the agent."""

from functools import lru_cache
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from sportsrec_env.bank.clips import clips_of
from sportsrec_env.data import PoseStream
from sportsrec_env.data.timing import latest_samples
from sportsrec_env.envs.single import SportsRecEnv
from sportsrec_env.envs.wrappers import base_of
from sportsrec_env.errors import SportsRecError


class RawPoses(gymnasium.ObservationWrapper, gymnasium.utils.RecordConstructorArgs):
    """A `Dict` of `clock`, and `poses` (horizon, J, C + 1), in which steps to come are zeros."""

    def __init__(self, env: gymnasium.Env) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self)
        super().__init__(env)
        self._base = base_of(env, SportsRecEnv, "RawPoses")
        self._open_streams()
        limit = np.finfo(np.float32).max
        poses = spaces.Box(-limit, limit, self._steps(self._streams[0]).shape)
        self.observation_space = spaces.Dict(poses=poses, clock=spaces.Box(0, 1, (2,)))

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_streams": None, "_steps": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._open_streams()

    def observation(self, observation: np.ndarray) -> dict[str, np.ndarray]:
        # Not that of `observation`, which a wrapper in between may have rescaled.
        clock = self._base.observe()[-2:]
        poses = self._steps(self._streams[self._base.episode]).copy()
        poses[round(clock[0] * self._base.horizon) + 1 :] = 0
        return {"clock": clock, "poses": poses}

    def _open_streams(self) -> None:
        bank = self._base.game.bank
        streams = [clip.streams.get("pose") for clip in clips_of(bank)]
        self._streams = [stream for stream in streams if isinstance(stream, PoseStream)]
        if len(self._streams) < len(streams):
            raise SportsRecError(f"{bank.path}: RawPoses needs every clip to come with poses.")
        self._layout = self._streams[0].poses().layout
        self._steps = lru_cache(2**16)(self._read)

    def _read(self, stream: PoseStream) -> np.ndarray:
        times, poses = stream.converted(self._layout).arrays()
        latest = latest_samples(times, self._base.step_seconds, self._base.horizon)
        return poses[latest] * (latest >= 0)[:, None, None]
