"""An environment's `render`: finding what an episode's step saw, and drawing it."""

from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import takewhile
from typing import Any

import numpy as np

from sportsrec_env.bank.clips import clips_of
from sportsrec_env.coaching.athletes import deviations, shown_faults, technique
from sportsrec_env.data import Clip, Layout, PoseStream, Sample
from sportsrec_env.data.timing import latest_samples, seen_samples
from sportsrec_env.envs.batched import State
from sportsrec_env.errors import SportsRecError
from sportsrec_env.ids import COACH, RECOGNISE, SENSE, STREAM
from sportsrec_env.progress import log
from sportsrec_env.rendering.panel import STAGE, Scene, draw_panel
from sportsrec_env.rendering.window import Window
from sportsrec_env.sim.repetitions import Repetition

_SECONDS_IN_VIEW = 1.0  # for which a label that was named in a stream stays


def viewer_of(game: Any) -> Window:
    kinds = {RECOGNISE: Viewer, SENSE: SenseViewer, STREAM: StreamViewer, COACH: CoachViewer}
    return kinds[game.env_id](game)


class _BankViewer(Window):
    """An augmented copy of a training clip is shown as that clip."""

    def __init__(self, game: Any) -> None:
        super().__init__(game)
        self._seen = lru_cache(2)(self._read)

    def _scene(self, episode: int, step: int) -> Scene:
        game = self._game
        streams, layout = self._seen(episode)
        now = {name: sample.load() for name, steps in streams.items() if (sample := steps[step])}
        return Scene(
            game.bank.class_names,
            game.evidence[game.first_rows[episode] + step],
            step,
            game.horizon,
            step * game.step_seconds,
            frame=now.get("rgb", now.get("depth")),
            pose=now.get("pose"),
            layout=layout,
            truth=int(game.labels[episode]),
        )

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


class Viewer(_BankViewer):
    def draw(self, episode: int, row: int, decision: int | None) -> np.ndarray:
        scene = self._scene(episode, int(row - self._game.first_rows[episode]))
        return draw_panel(replace(scene, answer=decision))


class SenseViewer(_BankViewer):
    """A frame that was not paid for is dimmed."""

    def draw(self, state: State, action: int) -> np.ndarray:
        game, step, looks = self._game, int(state["step"][0]), int(state["looks"][0])
        scene = self._scene(int(state["clip"][0]), step)
        looking = looks and state["looked_at"][0] == step
        return draw_panel(
            replace(
                scene,
                evidence=game.parts(state)["evidence"][0],
                frame=scene.frame if looking or scene.frame is None else scene.frame // 5,
                answer=action if action < game.wait_action else None,
                status=f"{'looking' if looking else 'skeleton only'}, {looks} paid for",
            )
        )


class StreamViewer(_BankViewer):
    def draw(self, state: State, action: int) -> np.ndarray:
        clip, since = int(state["clip"][0]), state["since"]
        scene = self._scene(clip, int(state["step"][0]))
        return draw_panel(
            replace(
                scene,
                horizon=int(self._game.lengths[clip]),
                answer=int(since.argmin()) if since.min() <= _SECONDS_IN_VIEW else None,
                truth=None,
                heading=f"{state['hits'][0]} HITS, {state['false_alarms'][0]} FALSE ALARMS",
                status="watching",
            )
        )


class CoachViewer(Window):
    """Shows the faults, which the coach is not told."""

    def draw(self, state: State, action: int) -> np.ndarray:
        game, step = self._game, int(state["step"][0])
        drill, spoke = game.drill, action < game.wait_action
        repetition = Repetition(drill, deviations(state, drill)[0], int(state["luck"][0]))
        scene = Scene(
            drill.faults,
            shown_faults(state, drill)[0].clip(0, 1),
            step,
            game.horizon + 1,
            step * game.step_seconds,
            frame=repetition.painter(STAGE).paint(step % len(drill.moments)),
            heading=f"HIDDEN FAULTS, TECHNIQUE {technique(state, drill)[0]:.0%}",
            status=drill.cues[action] if spoke else "silent",
        )
        return draw_panel(scene)
