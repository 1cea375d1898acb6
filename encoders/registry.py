"""Encoders and heads by name. Each is imported when it is first asked for."""

from collections.abc import Callable
from functools import partial
from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from sportsrec_encoders.contract import Encoder, Signature
from sportsrec_encoders.specs import bare, call_with_options
from sportsrec_env.errors import look_up
from sportsrec_env.plugins import instantiate, is_reference

if TYPE_CHECKING:
    from sportsrec_encoders.heads.head import Head

ENTRY_POINT_GROUP = "sportsrec.encoders"

TIMM_ALIASES = {
    "swin": "swin_tiny_patch4_window7_224.ms_in1k",
    "swin-22k": "swin_tiny_patch4_window7_224.ms_in22k_ft_in1k",
    "resnet18": "resnet18.a1_in1k",
    "resnet50": "resnet50.a1_in1k",
}
# Each is a class of this package, and the options that the name stands for.
_Entry = tuple[str, dict[str, Any]]
_OURS: dict[str, _Entry] = {
    "stgcn": ("passthrough:Stgcn", {}),
    "stgcn-fixed": ("passthrough:Stgcn", {"adjacency": "fixed"}),
    "st-gru": ("passthrough:Stgcn", {"time": "gru"}),
    "gcn": ("passthrough:Stgcn", {"adjacency": "fixed", "time": "none"}),
    "dtw": ("passthrough:Templates", {}),
    "skeleton": ("passthrough:SkeletonFeatures", {}),
    "body": ("passthrough:Body", {}),
    "key-poses": ("passthrough:KeyPoses", {}),
    "depth-views": ("frames.depth:DepthViews", {}),
    "depth-motion": ("frames.depth_motion:DepthMotion", {}),
    "trajectories": ("frames.trajectories:DenseTrajectories", {}),
    "text": ("frames.text:TextEncoder", {}),
    "signals": ("passthrough:Signals", {}),
    "precomputed": ("passthrough:Precomputed", {}),
}
_TEMPORAL = "heads.temporal:TemporalHead"
HEADS: dict[str, _Entry] = {
    "probe": ("heads.probe:Probe", {}),
    "mlp": (_TEMPORAL, {}),
    "tcn": (_TEMPORAL, {"time": "convolution"}),
    "gru": (_TEMPORAL, {"time": "gru", "pooling": "none"}),
    "attention": (_TEMPORAL, {"pooling": "attention"}),
    "segments": (_TEMPORAL, {"pooling": "segments"}),
    "shrinkage": (_TEMPORAL, {"shrinkage": True}),
    "autoencoder": (_TEMPORAL, {"pretraining": "autoencoder"}),
    "variational": (_TEMPORAL, {"pretraining": "variational"}),
    "temporal-autoencoder": (_TEMPORAL, {"time": "gru", "pretraining": "temporal"}),
    "context": ("heads.context:ContextHead", {}),
    "dbn": ("heads.classical:BeliefNetwork", {}),
    "svm": ("heads.classical:MixedKernelSvm", {}),
    "pso-bpnn": ("heads.classical:SwarmNetwork", {}),
    "glance": ("heads.probe:Glance", {}),
}


def list_encoders() -> list[str]:
    """The registered names. Any pretrained timm model's name works too."""
    return sorted({*TIMM_ALIASES, *_OURS, *entry_points(group=ENTRY_POINT_GROUP).names})


def create_encoder(name: str, *, device: str = "auto", precision: str = "auto") -> Encoder:
    """An encoder from a registered name with any options, a timm model's name or `module:Class`."""
    if bare(name) in _OURS:
        return call_with_options(
            _maker(_OURS[bare(name)]), name, device=device, precision=precision
        )
    if is_reference(name):
        return instantiate(name, "encoder", "embed")
    if name not in TIMM_ALIASES:
        for entry in entry_points(group=ENTRY_POINT_GROUP, name=name):
            return instantiate(entry.value, "encoder", "embed")

    import timm

    from sportsrec_encoders.frames.timm_encoder import TimmEncoder

    if name not in TIMM_ALIASES and ("," in name or not timm.is_model(name)):
        look_up("encoder", name, dict.fromkeys([*list_encoders(), "a timm model", "module:Class"]))
    return TimmEncoder(TIMM_ALIASES.get(name, name), device=device, precision=precision)


def create_head(name: str, signature: Signature) -> "Head":
    """A head from a name of `HEADS`, with any options."""
    return call_with_options(_maker(look_up("head", bare(name), HEADS)), name, signature)


def _maker(entry: _Entry) -> Callable[..., Any]:
    return partial(resolve_name(f"sportsrec_encoders.{entry[0]}"), **entry[1])
