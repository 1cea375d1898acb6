"""Inputs that the tests make for themselves."""

from fractions import Fraction

import av
import numpy as np

from sportsrec_env.data import ArrayStream, Clip, Dataset
from sportsrec_env.data.layouts import COCO
from sportsrec_env.sim.clips import Take

CUE = 3
MOVES = "golf_swing", "football_kick", "tennis_serve"


class MeanColour:
    def embed(self, frames):
        halves = np.array_split(frames, 2, axis=1)
        return np.concatenate([half.mean((1, 2)) for half in halves], 1) / 255


def signal_dataset(signal, classes="abc", train=40, test=20, horizon=8, name="toy"):
    """`signal(label, rng)` gives a clip's samples, one a step. Athletes make each move once."""
    rng, clips = np.random.default_rng(0), []
    for athlete in range(train + test):
        for label, move in enumerate(classes):
            stream = ArrayStream.of(signal(label, rng).astype(np.float32), 10)
            split = "train" if athlete < train else "test"
            clips.append(Clip(f"{athlete}/{move}", move, {"signals": stream}, str(athlete), split))
    return Dataset(name, clips, step_seconds=0.1, horizon=horizon)


def cue_dataset(**options):
    """Noise, in which the label shows from step `CUE` on."""

    def signal(label, rng):
        values = 0.05 * rng.normal(size=(rng.integers(5, 11), 4))
        values[CUE:, label] += 1
        return values

    return signal_dataset(signal, name="cue", **options)


def write_video(path, frames, fps=30, times=None, rotation=0, pixel_aspect=None, title=None):
    """Lossless, unless the container cannot hold that."""
    path.parent.mkdir(parents=True, exist_ok=True)
    suffix = path.suffix.lower()
    codec, pixels = {".mpg": ("mpeg1video", "yuv420p"), ".avi": ("ffv1", "bgr0")}.get(
        suffix, ("libx264rgb", "rgb24")
    )
    with av.open(str(path), "w") as container:
        if title:
            container.metadata["title"] = title
        track = container.add_stream(codec, fps, options={"crf": "0"} if "264" in codec else {})
        track.codec_context.height, track.codec_context.width = frames[0].shape[:2]
        track.codec_context.pix_fmt = pixels
        if rotation:
            track.set_display_rotation(rotation)
        if pixel_aspect:
            track.codec_context.sample_aspect_ratio = pixel_aspect
        if times is not None:
            track.codec_context.time_base = Fraction(1, 12000)
        for index, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "rgb24")
            if times is not None:
                frame.pts, frame.time_base = round(12000 * times[index]), Fraction(1, 12000)
            container.mux(track.encode(frame))
        container.mux(track.encode())
    return path


_written = iter(range(10**9))


def noise_video(path, frames=3):
    """No two are alike."""
    rng = np.random.default_rng(next(_written))
    return write_video(path, rng.integers(256, size=(frames, 16, 16, 3), dtype=np.uint8))


def pose_csv(times, points, joints=COCO.joints):
    header = ["time", *(f"{joint}_{axis}" for joint in joints for axis in "xyz"[: points.shape[2]])]
    rows = np.column_stack([times, points.reshape(len(points), -1)])
    lines = (",".join("" if np.isnan(x) else f"{x:.5f}" for x in row) for row in rows)
    return "\n".join([",".join(header), *lines]) + "\n"


def athlete(move="tennis_serve", number=0):
    """Exact 2D COCO points (T, 17, 2), in pixels, at 30 fps."""
    take = Take((7, 0, number), move)
    points, camera = take.performance().points, take.camera()
    return 224 * camera.project(camera.view(np.stack([points[j] for j in COCO.joints], 1)))


def write_simulated_clips(folder):
    for number in range(6):
        for move in MOVES:
            take, frames = Take((7, 0, number), move, 48), (14, 26, 23, 17, 16, 26)[number]
            split = "train" if number < 4 else "test"
            path = folder / split / move / f"athlete{number // 2}" / f"{number}.mp4"
            painter, poses = take.painter(), take.poses()
            write_video(path, [painter.paint(2 * frame) for frame in range(min(frames, 22))])
            points = np.where(poses.valid[..., None], poses.points, np.nan)[::2][:frames]
            path.with_suffix(".csv").write_text(pose_csv(np.arange(len(points)) / 30, points))
