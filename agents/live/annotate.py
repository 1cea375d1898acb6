"""A recogniser's progress through a clip, as pictures."""

from collections.abc import Iterator, Mapping

import numpy as np

from sportsrec_agents.live.recognizer import Recognizer
from sportsrec_env.data import Stream
from sportsrec_env.rendering.movie import PAUSE_SECONDS
from sportsrec_env.rendering.panel import Scene, draw_panel

FPS = 30


def annotated(recognizer: Recognizer, streams: Mapping[str, Stream]) -> Iterator[np.ndarray]:
    """Recognise the clip, and yield pictures at `FPS` up to the decision and for a pause after."""
    task, frame, shown = recognizer.task, None, 0

    def panel(seconds: float) -> np.ndarray:
        label = recognizer.decision and recognizer.decision.label
        answer = task.class_names.index(label) if label else task.classes
        scene = Scene(
            task.class_names,
            (recognizer.evidence or [np.zeros(task.classes)])[-1],
            max(len(recognizer.evidence) - 1, 0),
            task.horizon,
            seconds,
            frame=frame,
            pose=recognizer.pose,
            layout=recognizer.layout,
            answer=answer if recognizer.decision else None,
        )
        return draw_panel(scene)

    for time, loaders in recognizer.follow(streams):
        if load := loaders.get("rgb", loaders.get("depth")):
            frame = load()
        if (due := round(time * FPS) + 1 - shown) > 0:
            yield from [panel(time)] * due
            shown += due
    yield from [panel(recognizer.finish().seconds)] * round(PAUSE_SECONDS * FPS)
