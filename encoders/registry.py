"""Encoders by name."""

from collections.abc import Callable
from functools import partial
from importlib.metadata import entry_points

from sportsrec_encoders.contract import Encoder
from sportsrec_encoders.frames.depth import DepthViews
from sportsrec_encoders.passthrough import Precomputed, Stgcn
from sportsrec_env.errors import look_up
from sportsrec_env.plugins import instantiate, is_reference

ENTRY_POINT_GROUP = "sportsrec.encoders"

TIMM_ALIASES = {
    "swin": "swin_tiny_patch4_window7_224.ms_in1k",
    "resnet18": "resnet18.a1_in1k",
    "resnet50": "resnet50.a1_in1k",
}
_OURS: dict[str, Callable[[], Encoder]] = {
    "stgcn": Stgcn,
    "stgcn-fixed": partial(Stgcn, "fixed"),
    "depth-views": DepthViews,
    "precomputed": Precomputed,
}


def list_encoders() -> list[str]:
    """The registered names. Any pretrained timm model's name works too."""
    return sorted({*TIMM_ALIASES, *_OURS, *entry_points(group=ENTRY_POINT_GROUP).names})


def create_encoder(name: str, *, device: str = "auto", precision: str = "auto") -> Encoder:
    """An encoder from a registered name, a timm model's name or `module:Class`."""
    if name in _OURS:
        return _OURS[name]()
    if is_reference(name):
        return instantiate(name, "encoder", "embed")
    if name not in TIMM_ALIASES:
        for entry in entry_points(group=ENTRY_POINT_GROUP, name=name):
            return instantiate(entry.value, "encoder", "embed")

    import timm

    from sportsrec_encoders.frames.timm_encoder import TimmEncoder

    if name not in TIMM_ALIASES and not timm.is_model(name):
        look_up("encoder", name, dict.fromkeys([*list_encoders(), "a timm model", "module:Class"]))
    return TimmEncoder(TIMM_ALIASES.get(name, name), device=device, precision=precision)
