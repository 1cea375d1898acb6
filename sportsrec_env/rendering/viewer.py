"""An environment's `render`: finding what an episode's step saw, and showing it in a window."""

from functools import cached_property, lru_cache
from itertools import takewhile
from typing import Any

import numpy as np
from gymnasium.error import DependencyNotInstalled

from sportsrec_env.bank.clips import clips_of
from sportsrec_env.data import Clip, Layout, PoseStream, Sample
from sportsrec_env.data.timing import latest_samples, seen_samples
from sportsrec_env.envs.game import Game
from sportsrec_env.errors import SportsRecError
from sportsrec_env.progress import log
from sportsrec_env.rendering.panel import HEIGHT, STAGE, WIDTH, Scene, draw_panel


class Viewer:
    """An augmented copy of a training clip is shown as that clip."""

    def __init__(self, game: Game) -> None:
        self._game = game
        self._seen = lru_cache(2)(self._read)
        self._pygame: Any = None

    def draw(self, episode: int, row: int, decision: int | None) -> np.ndarray:
        game = self._game
        step = int(row - game.first_rows[episode])
        streams, layout = self._seen(episode)
        now = {name: sample.load() for name, steps in streams.items() if (sample := steps[step])}
        scene = Scene(
            game.bank.class_names,
            game.evidence[row],
            step,
            game.horizon,
            step * game.bank.step_seconds,
            frame=now.get("rgb", now.get("depth")),
            pose=now.get("pose"),
            layout=layout,
            answer=decision,
            truth=int(game.labels[episode]),
        )
        return draw_panel(scene)

    def show(self, picture: np.ndarray) -> None:
        if self._pygame is None:
            try:
                import pygame
            except ImportError as error:
                raise DependencyNotInstalled(
                    'A window needs the extra `render`: pip install ".[render]".'
                ) from error
            pygame.display.init()
            pygame.display.set_caption("SportsRec")
            self._pygame, self._clock = pygame, pygame.time.Clock()
            self._window = pygame.display.set_mode((WIDTH, HEIGHT))
        self._pygame.surfarray.blit_array(self._window, picture.swapaxes(0, 1))
        self._pygame.event.pump()
        self._pygame.display.flip()
        self._clock.tick(1 / self._game.bank.step_seconds)

    def close(self) -> None:
        if self._pygame is not None:
            self._pygame.display.quit()
            self._pygame = None

    @cached_property
    def _clips(self) -> list[Clip]:
        try:
            return clips_of(self._game.bank, STAGE)
        except SportsRecError as error:
            log.warning(f"Only the evidence is drawn. {error}")
            return []

    def _read(self, episode: int) -> tuple[dict[str, list[Sample | None]], Layout | None]:
        """For each stream, the sample that each step sees."""
        game, pace = self._game, self._game.bank.step_seconds
        streams = self._clips[game.episodes[episode]].streams if self._clips else {}
        seen: dict[str, list[Sample | None]] = {}
        for name in {"rgb" if "rgb" in streams else "depth", "pose"} & set(streams):
            early = takewhile(lambda sample: sample.time < game.horizon * pace, streams[name])
            samples = list(seen_samples(early, pace))
            latest = latest_samples(np.array([s.time for s in samples]), pace, game.horizon)
            seen[name] = [samples[index] if index >= 0 else None for index in latest]
        pose = streams.get("pose")
        return seen, pose.poses().layout if isinstance(pose, PoseStream) else None
