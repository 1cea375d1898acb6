"""What the single and the vector environment have in common: arguments and attributes."""

from dataclasses import fields
from importlib import import_module
from os import PathLike
from typing import TYPE_CHECKING, Any

from sportsrec_env.bank import BUILTIN_BANK, Bank
from sportsrec_env.envs.game import Game, GameOptions
from sportsrec_env.errors import SportsRecError, look_up

if TYPE_CHECKING:
    from sportsrec_env.rendering.viewer import Viewer

RENDER_MODES = ["rgb_array", "human"]


def open_game(
    split: str = "train", bank: Bank | str | PathLike[str] | None = None, **arguments: Any
) -> Game:
    """The game that an environment's arguments describe. What is not an option makes a bank."""
    names = [field.name for field in fields(GameOptions) if field.name in arguments]
    options = GameOptions(**{name: arguments.pop(name) for name in names})
    encoding = {name: value for name, value in arguments.items() if value is not None}
    if encoding and bank is not None:
        raise SportsRecError(
            f"A bank is already encoded, so {', '.join(encoding)} cannot apply. Give only one."
        )
    if encoding:
        # The one import that points upwards, made only when there is something to encode.
        bank = import_module("sportsrec_encoders").cached_bank(horizon=options.horizon, **encoding)
    return Game(bank if isinstance(bank, Bank) else Bank(bank or BUILTIN_BANK), split, options)


class GameView:
    """The attributes that `env.unwrapped` offers in every form."""

    metadata: dict[str, Any]
    render_mode: str | None

    def _attach(self, game: Game, render_mode: str | None) -> None:
        if render_mode is not None:
            look_up("render_mode", render_mode, dict.fromkeys(self.metadata["render_modes"]))
        self.game = game
        self.class_names = game.bank.class_names
        self.num_clips = game.num_clips
        self.horizon = game.horizon
        self.step_seconds = game.bank.step_seconds
        self.wait_cost = game.wait_cost
        self.wait_action = game.wait_action
        self.observation_slices = dict(game.observation_slices)
        self.render_mode = render_mode
        self.metadata = {**self.metadata, "render_fps": max(round(1 / self.step_seconds), 1)}
        self._viewer: Viewer | None = None
        self._observations = game.observations

    @property
    def viewer(self) -> "Viewer":
        if self._viewer is None:
            from sportsrec_env.rendering.viewer import Viewer

            self._viewer = Viewer(self.game)
        return self._viewer

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_observations": None, "_viewer": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _observations=state["game"].observations)
