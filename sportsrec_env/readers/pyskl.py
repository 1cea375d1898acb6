"""PYSKL's annotation files (Duan et al., 2022). They are pickles, and no code in them is run."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from sportsrec_env.data import Clip, Dataset, Poses, PoseStream, get_layout
from sportsrec_env.data.layouts import COCO, NTU
from sportsrec_env.data.timing import assumed_fps
from sportsrec_env.data.tracking import follow_athlete
from sportsrec_env.errors import SportsRecError, look_up, reading
from sportsrec_env.formats.plain_pickle import read_plain_pickle
from sportsrec_env.readers.folders import group_in_name
from sportsrec_env.readers.reader import SPLIT_NAMES, Reader, ReadOptions

# PYSKL's own files have HRNet's joints in 2D, or the Kinect's in 3D.
_LAYOUTS = {(17, 2): COCO, (25, 3): NTU}


def _poses(path: Path, entry: dict[str, Any], options: ReadOptions) -> Poses:
    with reading(path, f"poses of {entry['frame_dir']}"):
        points = np.asarray(entry["keypoint"], np.float32)
        scores = np.asarray(entry.get("keypoint_score", 1), np.float32) * points.any(-1)
        layout = get_layout(options.layout) if options.layout else _LAYOUTS.get(points.shape[2:])
        if layout is None:
            raise SportsRecError(f"{path}: does not say what its joints are. Give their --layout.")
        people = np.concatenate([points, scores[..., None]], -1).swapaxes(0, 1)
        frames = [frame[frame[..., -1].any(-1)] for frame in people]
        return follow_athlete(np.arange(len(frames)) / assumed_fps(options.fps), frames, layout)


def _protocols(lists: dict[str, list[str]]) -> dict[str, dict[str, list[str]]]:
    """Lists are named like `xsub_train`, `train1` or `train`. With no test list, `val` is it."""
    protocols: dict[str, dict[str, list[str]]] = {}
    for key, names in lists.items():
        word = max((word for word in SPLIT_NAMES if word in key), key=len)
        protocol = key.replace(word, "").strip("_") or "official"
        protocols.setdefault(protocol, {})[SPLIT_NAMES[word]] = names
    for splits in protocols.values():
        splits.setdefault("test", splits.pop("val", []) if "test" not in splits else [])
    return protocols


def _read(root: Path, options: ReadOptions) -> Dataset:
    path = _find(root) or root
    content = read_plain_pickle(path)
    with reading(path, "PYSKL annotations"):
        protocols = _protocols(content["split"])
        protocol = options.protocol or next(iter(protocols))
        lists = look_up("protocol", protocol, protocols)
        splits = {name: split for split, names in lists.items() for name in names}
        digits = len(str(max(int(entry["label"]) for entry in content["annotations"])))
        clips = []
        for entry in content["annotations"]:
            if (name := str(entry["frame_dir"])) in splits:
                label = str(int(entry["label"])).zfill(digits)
                streams = {"pose": PoseStream(partial(_poses, path, entry, options))}
                clips.append(Clip(name, label, streams, group_in_name(name, label), splits[name]))
    return Dataset(path.stem, clips, protocol=protocol, official=True)


def _find(root: Path) -> Path | None:
    files = [root] if root.suffix == ".pkl" else list(root.glob("[!.]*.pkl"))
    return files[0] if len(files) == 1 and not any(root.glob("*/*")) else None


READER = Reader(lambda root: _find(root) is not None, _read, protocols=None)
