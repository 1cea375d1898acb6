"""Replays as files."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from PIL import Image

from sportsrec_env.envs.game import Game
from sportsrec_env.envs.single import SportsRecEnv
from sportsrec_env.errors import look_up
from sportsrec_env.play import Player, Policy
from sportsrec_env.storage import atomically

PAUSE_SECONDS = 1.0  # for which a decision stays in view
_CODECS = {".gif": None, ".mp4": "h264", ".mov": "h264", ".mkv": "h264", ".webm": "libvpx-vp9"}


def check_movie_name(path: Path) -> None:
    look_up(f"kind of video, {path}:", path.suffix.lower(), _CODECS)


def write_movie(path: Path, panels: Iterable[np.ndarray], fps: float) -> None:
    check_movie_name(path)
    with atomically(path) as draft:
        if (codec := _CODECS[path.suffix.lower()]) is None:
            first, *rest = (Image.fromarray(p).quantize(255, kmeans=1) for p in panels)
            # A GIF counts in hundredths of a second: rounding each frame alone changes the pace.
            durations = (10 * np.diff(np.round(np.arange(len(rest) + 2) * 100 / fps))).tolist()
            first.save(draft, save_all=True, append_images=rest, duration=durations, loop=0)
            return
        with av.open(str(draft), "w") as container:
            track = container.add_stream(codec, Fraction(fps).limit_denominator(1001))
            assert isinstance(track, av.VideoStream)
            encoder = track.codec_context
            for index, panel in enumerate(panels):
                if index == 0:
                    encoder.height, encoder.width, encoder.pix_fmt = *panel.shape[:2], "yuv420p"
                container.mux(track.encode(av.VideoFrame.from_ndarray(panel, "rgb24")))
            container.mux(track.encode())


def replay(game: Game, policy: Policy, clips: Iterable[int]) -> Iterator[np.ndarray]:
    """A picture of each step of these clips as the policy plays them, and a pause after each."""
    env, player = SportsRecEnv(render_mode="rgb_array", **game.arguments), Player(policy)
    for clip in clips:
        observation, _ = env.reset(options={"clip": clip})
        player.restart()
        ended = False
        while not ended:
            yield env.render()
            action = player.act(observation[None], env.action_masks()[None])[0]
            observation, _, ended, _, _ = env.step(action)
        yield from [env.render()] * max(round(PAUSE_SECONDS / env.step_seconds), 1)
