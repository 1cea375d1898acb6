"""The window of `render_mode="human"`."""

from typing import Any

import numpy as np
from gymnasium.error import DependencyNotInstalled

from sportsrec_env.rendering.panel import HEIGHT, WIDTH


class Window:
    """Opens with the first picture, and shows each for one step of the game."""

    def __init__(self, game: Any) -> None:
        self._game = game
        self._pygame: Any = None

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
        self._clock.tick(1 / self._game.step_seconds)

    def close(self) -> None:
        if self._pygame is not None:
            self._pygame.display.quit()
            self._pygame = None
