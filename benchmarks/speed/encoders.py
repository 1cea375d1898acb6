"""Encoding: in bulk, from video files, and step by step."""

import os
import subprocess
import sys
from collections.abc import Callable
from copy import deepcopy
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch

from sportsrec_agents import Recognizer, train_run
from sportsrec_benchmarks.speed.race import Comparison, Trial, Work, race, rate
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
_BATCH = {"cpu": 8, "cuda": 128}

_OUR_ENCODING = "import sys; from sportsrec_benchmarks.cli import main; sys.exit(main())"
_PLAIN_ENCODING = f"""
import pathlib, sys, av, timm, torch
folder, device, batch = sys.argv[1:]
model = timm.create_model("{_SWIN}", pretrained=True, num_classes=0).eval().to(device)
transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
for path in pathlib.Path(folder).glob("*/*.mp4"):
    frames = [transform(frame.to_image()) for frame in av.open(str(path)).decode(video=0)]
    with torch.inference_mode():
        features = [model(x.to(device)).cpu() for x in torch.stack(frames).split(int(batch))]
"""


def swin(trial: Trial, precision: str = "auto") -> Comparison:
    encoder = TimmEncoder(_SWIN, device=str(trial.device), precision=precision)
    painter = _TAKE.painter()
    frames = np.stack([painter.paint(4 * index % 32) for index in range(_BATCH[trial.device.type])])
    plain = _plain_swin(encoder, frames)
    cosine = torch.cosine_similarity(torch.tensor(encoder.embed(frames)), plain())
    ours, theirs = race(lambda: len(encoder.embed(frames)), lambda: len(plain()), rounds=3)
    kind = "int8" if encoder.int8 else str(encoder.dtype).removeprefix("torch.")
    note = f"{kind}, cosine {cosine.min():.5f}"
    return Comparison("Swin-T", "timm in fp32", "frames", ours, theirs, note)


def swin_in_int8(trial: Trial) -> Comparison:
    return swin(trial._replace(device=torch.device("cpu")), "int8")


def video_to_bank(trial: Trial) -> Comparison:
    """Each side starts a new process, and ours an empty cache. Every frame is encoded."""
    videos = max(round(trial.scale * _VIDEO_FRAMES / _FRAMES_A_VIDEO), 10)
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

        options = "--encoder", "swin", "--step-seconds", 0.1, "--device", trial.device
        ours = rate(
            partial(run, _OUR_ENCODING, "encode", clips, *options, "--out", f"{scratch}/bank")
        )
        theirs = rate(partial(run, _PLAIN_ENCODING, clips, trial.device, _BATCH[trial.device.type]))
    return Comparison(
        f"{frames:,} frames of video to a bank", "a PyAV and timm loop", "frames", ours, theirs
    )


@torch.inference_mode()
def streaming_step(trial: Trial) -> Comparison:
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


def live_step(trial: Trial) -> Comparison:
    with TemporaryDirectory() as scratch:
        run = train_run(Path(scratch, "run"), Game(Bank()), "actrans")
        recognizer = Recognizer.load(run.folder, device=str(trial.device))
    frame, pose, steps = _TAKE.painter().paint(0), _TAKE.poses().packed()[0], count()
    plain = _plain_swin(TimmEncoder(_SWIN, device=str(trial.device)), frame[None])

    def step() -> int:
        if recognizer.decision:
            recognizer.reset()
        recognizer.push(rgb=frame, pose=pose, time=next(steps) / 10)
        return 1

    ours, theirs = race(step, lambda: len(plain()), seconds=0.5)
    return Comparison(
        "a live step: Swin, ST-GCN and agent", "timm's Swin-T alone", "steps", ours, theirs
    )


def _plain_swin(encoder: TimmEncoder, frames: np.ndarray) -> Callable[[], torch.Tensor]:
    """timm's model as it comes, on images that are ready and on the device already."""
    model = deepcopy(encoder.model).to(encoder.device)
    images = encoder.normalise(torch.tensor(frames)).contiguous().to(encoder.device)
    return torch.inference_mode()(lambda: model(images).cpu())


def _write_video(path: Path, take: Take) -> None:
    painter = take.painter()
    write_movie(path, (painter.paint(frame) for frame in range(_FRAMES_A_VIDEO)), 10)
