"""A branch is an encoder attached to one stream. A spec such as `swin+stgcn` makes several."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from sportsrec_encoders.contract import Encoder, Signature
from sportsrec_encoders.frames.depth import depth_picture
from sportsrec_encoders.registry import create_encoder
from sportsrec_env.errors import SportsRecError
from sportsrec_env.plugins import reference_to, require_method

if TYPE_CHECKING:
    from sportsrec_encoders.heads.head import Head

EncoderSpec = str | Encoder | Sequence[str | Encoder]


@dataclass(frozen=True, eq=False)
class Branch:
    """`name` is what `create_encoder` makes the encoder from."""

    name: str
    stream: str
    encoder: Encoder

    @property
    def label(self) -> str:
        """Its part of a spec."""
        usual = self.stream == _own_stream(self.encoder)
        return self.name if usual else f"{self.name}@{self.stream}"

    def embed(self, samples: np.ndarray) -> np.ndarray:
        """The encoder's output, checked."""
        if self.stream == "depth" and _own_stream(self.encoder) == "rgb":
            samples = np.stack([depth_picture(depth) for depth in samples])
        try:
            output: Any = self.encoder.embed(samples)
            output = output.detach().float().cpu() if hasattr(output, "detach") else output
            features = np.asarray(output).astype(np.float32)
        except SportsRecError:
            raise
        except Exception as error:
            raise SportsRecError(
                f"The encoder {self.name} failed on {self.stream} samples of shape "
                f"{samples.shape} ({type(error).__name__}: {error})."
            ) from error
        if features.ndim < 2 or len(features) != len(samples) or not features.size:
            raise SportsRecError(
                f"The encoder {self.name} gave shape {features.shape} for {len(samples)} samples. "
                "`embed` must return (N, D)."
            )
        if not np.isfinite(features).all():
            raise SportsRecError(f"The encoder {self.name} gave NaN or infinite values.")
        return features

    def make_head(self, signature: Signature) -> "Head":
        if hasattr(self.encoder, "make_head"):
            return self.encoder.make_head(signature)
        from sportsrec_encoders.heads.probe import Probe

        return Probe(signature)


def default_spec(streams: Collection[str]) -> str:
    """An encoder for every stream."""
    usual = {"rgb": "swin", "depth": "depth-views", "pose": "stgcn"}
    others = [f"precomputed@{stream}" for stream in streams if stream not in usual]
    return "+".join([spec for stream, spec in usual.items() if stream in streams] + others)


def make_branches(
    spec: EncoderSpec, streams: Collection[str] = (), device: str = "auto", precision: str = "auto"
) -> list[Branch]:
    """`name@stream` picks a stream. Frame encoders read depth if `streams` has that and no RGB."""
    parts: list[Any] = []
    for part in spec if isinstance(spec, list | tuple) else [spec]:
        parts += part.split("+") if isinstance(part, str) else [part]
    branches = []
    for part in parts:
        if isinstance(part, str):
            name, _, stream = part.strip().partition("@")
            encoder = create_encoder(name, device=device, precision=precision)
        else:
            name, stream = reference_to(part), ""
            encoder = require_method(part, "encoder", "embed")
        own = _own_stream(encoder)
        instead = own == "rgb" and "rgb" not in streams and "depth" in streams
        branches.append(Branch(name, stream or ("depth" if instead else own), encoder))
    if not branches:
        raise SportsRecError("Name at least one encoder.")
    return branches


def _own_stream(encoder: Encoder) -> str:
    return getattr(encoder, "stream", "rgb")
