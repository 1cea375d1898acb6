"""Clips, their streams and skeleton layouts, and datasets of them."""

from sportsrec_env.data.clip import Clip, Cut
from sportsrec_env.data.dataset import Dataset
from sportsrec_env.data.layouts import LAYOUTS, Layout, get_layout, register_layout
from sportsrec_env.data.poses import Poses, PoseStream
from sportsrec_env.data.streams import ArrayStream, Sample, Stream

__all__ = [
    "LAYOUTS",
    "ArrayStream",
    "Clip",
    "Cut",
    "Dataset",
    "Layout",
    "PoseStream",
    "Poses",
    "Sample",
    "Stream",
    "get_layout",
    "register_layout",
]
