"""Poses in JSON: OpenPose's frames, AlphaPose's results, and COCO's results and annotations."""

import json
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from sportsrec_env.data import Layout, Poses, layouts
from sportsrec_env.data.images import list_folder
from sportsrec_env.data.limits import check_length
from sportsrec_env.data.poses import MIN_SCORE
from sportsrec_env.data.timing import assumed_fps
from sportsrec_env.data.tracking import follow_athlete
from sportsrec_env.errors import SportsRecError, reading
from sportsrec_env.formats.table import read_text

# By the number of joints. Faces and fingers, which follow the body's joints, are left out.
_USUAL_LAYOUTS = {
    17: layouts.COCO,
    18: layouts.OPENPOSE_18,
    23: layouts.COCO_FEET,
    26: layouts.HALPE,
    33: layouts.BLAZEPOSE,
    133: layouts.COCO_FEET,
    136: layouts.HALPE,
}
_Frames = dict[int, list[Any]]  # by frame number, each person's flat x, y, score


def read_json(path: Path, fps: float | None, layout: Layout | None) -> Poses:
    content = None if path.is_dir() else _load(path)
    if content is None:
        frames = _openpose_folder(path)
    elif isinstance(content, list):
        frames = _detections(content, {})
    elif "people" in content:
        frames = {0: _openpose_people(content)}
    else:
        frames, named = _coco(content)
        layout = named or layout
    if not frames:
        raise SportsRecError(f"{path}: holds no frames. Replace or remove it.")

    rate, first, last = assumed_fps(fps), min(frames), max(frames)
    check_length(path, (last - first) / rate)
    people = [
        [np.reshape(person, (-1, 3)).astype(np.float64) for person in frames.get(number, ())]
        for number in range(first, last + 1)
    ]
    everyone = [person for frame in people for person in frame]
    joints = len(everyone[0]) if everyone else None
    if layout is None:
        layout = _recognise(path, np.stack(everyone)) if everyone else layouts.COCO
    elif joints and joints != len(layout.joints) and _USUAL_LAYOUTS.get(joints) != layout:
        raise SportsRecError(
            f"{path}: has {joints} joints, and the {layout.name} layout has "
            f"{len(layout.joints)}. Name the right --layout."
        )
    people = [[person[: len(layout.joints)] for person in frame] for frame in people]
    return follow_athlete(np.arange(first, last + 1) / rate, people, layout)


def _load(path: Path) -> Any:
    with reading(path, "JSON"):
        return json.loads(read_text(path))


def _frame_number(name: Any) -> int:
    """The last number in a name such as `clip_000012_keypoints.json`."""
    digits = re.findall(r"\d+", str(name) if isinstance(name, int) else Path(name).stem)
    if not digits:
        raise ValueError(f"the frame {name!r} has no number")
    return int(digits[-1])


def _openpose_people(frame: dict[str, Any]) -> list[Any]:
    flat = (p.get("pose_keypoints_2d", p.get("pose_keypoints")) for p in frame["people"])
    return [person for person in flat if person]


def _openpose_folder(folder: Path) -> _Frames:
    frames: _Frames = {}
    for file in list_folder(folder):
        if file.suffix.lower() == ".json":
            with reading(file, "an OpenPose frame"):
                if (number := _frame_number(file.name)) in frames:
                    raise SportsRecError(
                        f"{file}: is a second frame {number}. Keep a folder a clip."
                    )
                frames[number] = _openpose_people(_load(file))
    return frames


def _detections(entries: list[dict[str, Any]], numbers: dict[Any, int]) -> _Frames:
    frames: _Frames = defaultdict(list, {number: [] for number in numbers.values()})
    for entry in entries:
        image = entry["image_id"]
        frames[numbers[image] if numbers else _frame_number(image)].append(entry["keypoints"])
    return frames


def _coco(content: dict[str, Any]) -> tuple[_Frames, Layout | None]:
    """An image's frame is its `frame_id`, or else the number in its file's name."""
    numbers = {
        image["id"]: _frame_number(image.get("frame_id", image.get("file_name", image["id"])))
        for image in content.get("images", ())
    }
    if len(set(numbers.values())) < len(numbers):
        raise ValueError("its images are not the numbered frames of one clip")
    names = next(
        filter(None, (kind.get("keypoints") for kind in content.get("categories", ()))), ()
    )
    layout = Layout("custom", tuple(map(layouts.joint_name, names))) if names else None
    if layout and layout.joints == layouts.COCO.joints:
        layout = layouts.COCO
    return _detections([a for a in content["annotations"] if "keypoints" in a], numbers), layout


def _recognise(path: Path, people: np.ndarray) -> Layout:
    joints = people.shape[1]
    if joints in _USUAL_LAYOUTS:
        return _USUAL_LAYOUTS[joints]
    if joints == 25:
        # Read in a wrong order, bones stretch across the body.
        candidates = layouts.OPENPOSE_25, layouts.OPENPOSE_25B, layouts.NTU
        lengths = np.array([_mean_bone(people, layout) for layout in candidates])
        best, second = np.argsort(lengths)[:2]
        if 1.25 * lengths[best] < lengths[second]:
            return candidates[best]
    raise SportsRecError(f"{path}: does not say what its {joints} joints are. Give their --layout.")


def _mean_bone(people: np.ndarray, layout: Layout) -> float:
    ends = people[:, np.array(layout.bones)]
    known = (ends[..., 2] >= MIN_SCORE).all(-1)
    lengths = np.linalg.norm(ends[:, :, 0, :2] - ends[:, :, 1, :2], axis=-1)
    return float(lengths[known].mean()) if known.any() else np.inf
