"""Encoding: in bulk, from video files, and step by step."""

import os
import subprocess
import sys
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch

from sportsrec_agents import Recognizer, train_run
from sportsrec_benchmarks.speed.race import Comparison, Work, race, rate
from sportsrec_encoders.frames.timm_encoder import TimmEncoder
from sportsrec_encoders.heads.past import Past
from sportsrec_encoders.pipeline import load_skeleton_head
from sportsrec_encoders.registry import TIMM_ALIASES
from sportsrec_encoders.stepping import Stepper
from sportsrec_env.bank import BUILTIN_BANK, Bank
from sportsrec_env.envs.game import Game
from sportsrec_env.rendering.movie import write_movie
from sportsrec_env.sim.clips import Take

_SWIN = TIMM_ALIASES["swin"]
_TAKE = Take((1, 0, 0), "tennis_serve")
_VIDEO_FRAMES, _FRAMES_A_VIDEO, _FRAME = 5000, 25, 300

_OUR_ENCODING = "import sys; from sportsrec_benchmarks.cli import main; sys.exit(main())"
_PLAIN_ENCODING = f"""
import pathlib, sys, av, timm, torch
model = timm.create_model("{_SWIN}", pretrained=True, num_classes=0).eval()
transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
for path in pathlib.Path(sys.argv[1]).glob("*/*.mp4"):
    frames = [transform(frame.to_image()) for frame in av.open(str(path)).decode(video=0)]
    with torch.inference_mode():
        features = [model(batch) for batch in torch.stack(frames).split(8)]
"""


def swin(scale: float, precision: str = "auto") -> Comparison:
    encoder, painter = TimmEncoder(_SWIN, device="cpu", precision=precision), _TAKE.painter()
    frames = np.stack([painter.paint(4 * index) for index in range(8)])
    images = encoder.normalise(torch.tensor(frames)).contiguous()
    with torch.inference_mode():
        cosine = torch.cosine_similarity(torch.tensor(encoder.embed(frames)), encoder.model(images))
        ours, theirs = race(
            lambda: len(encoder.embed(frames)), lambda: len(encoder.model(images)), rounds=3
        )
    kind = "int8" if encoder.int8 else str(encoder.dtype).removeprefix("torch.")
    note = f"{kind}, cosine {cosine.min():.5f}"
    return Comparison("Swin-T", "timm in fp32", "frames", ours, theirs, note)


def swin_in_int8(scale: float) -> Comparison:
    return swin(scale, "int8")


def video_to_bank(scale: float) -> Comparison:
    """Each side starts a new process, and ours an empty cache. Every frame is encoded."""
    videos = max(round(scale * _VIDEO_FRAMES / _FRAMES_A_VIDEO), 10)
    frames = videos * _FRAMES_A_VIDEO
    with TemporaryDirectory() as scratch:
        clips = Path(scratch, "clips")
        for number in range(videos):
            move = ("golf_swing", "tennis_serve")[number % 2]
            _write_video(clips / move / f"{number}.mp4", Take((1, 0, number), move, 320))

        def run(*arguments: object) -> int:
            command = [sys.executable, "-c", *map(str, arguments)]
            environment = os.environ | {"SPORTSREC_CACHE": f"{scratch}/cache"}
            subprocess.run(command, env=environment, check=True, capture_output=True)
            return frames

        options = "--encoder", "swin", "--step-seconds", 0.1, "--device", "cpu"
        ours = rate(
            partial(run, _OUR_ENCODING, "encode", clips, *options, "--out", f"{scratch}/bank")
        )
        theirs = rate(partial(run, _PLAIN_ENCODING, clips))
    return Comparison(
        f"{frames:,} frames of video to a bank", "a PyAV and timm loop", "frames", ours, theirs
    )


@torch.inference_mode()
def streaming_step(scale: float) -> Comparison:
    head = load_skeleton_head(BUILTIN_BANK / "model")
    moved = _TAKE.poses().packed()
    poses = torch.tensor(np.resize(moved, (_FRAME, *moved.shape[1:])))[None]

    stepper = Stepper(head, [moved.shape[1:]])

    def step_at(frame: int) -> Work:
        head(poses[:, : frame - 1], past := Past())
        pose, state = (
            poses[:, frame - 1 : frame].numpy(),
            [x.contiguous().numpy() for x in past.carried],
        )
        return lambda: len(stepper([pose], state)[0])

    ours, early, theirs = race(step_at(_FRAME), step_at(10), lambda: len(head(poses, Past())[0]))
    note = f"{early / ours:.2f} times as long as at frame 10"
    return Comparison(
        f"an ST-GCN step at frame {_FRAME}", "recomputing the prefix", "steps", ours, theirs, note
    )


def live_step(scale: float) -> Comparison:
    with TemporaryDirectory() as scratch:
        run = train_run(Path(scratch, "run"), Game(Bank()), "actrans")
        recognizer = Recognizer.load(run.folder, device="cpu")
    frame, pose, steps = _TAKE.painter().paint(0), _TAKE.poses().packed()[0], count()
    peer = TimmEncoder(_SWIN, device="cpu")
    image = peer.normalise(torch.tensor(frame[None])).contiguous()

    def step() -> int:
        if recognizer.decision:
            recognizer.reset()
        recognizer.push(rgb=frame, pose=pose, time=next(steps) / 10)
        return 1

    with torch.inference_mode():
        ours, theirs = race(step, lambda: len(peer.model(image)), seconds=0.5)
    return Comparison(
        "a live step: Swin, ST-GCN and agent", "timm's Swin-T alone", "steps", ours, theirs
    )


def _write_video(path: Path, take: Take) -> None:
    painter = take.painter()
    write_movie(path, (painter.paint(frame) for frame in range(_FRAMES_A_VIDEO)), 10)
