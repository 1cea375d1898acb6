"""A branch is an encoder attached to one stream. A spec such as `swin+stgcn` makes several."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from sportsrec_encoders.contract import Encoder, Signature
from sportsrec_encoders.frames.depth import depth_picture
from sportsrec_encoders.frames.flow import FlowPictures
from sportsrec_encoders.registry import create_encoder, create_head
from sportsrec_encoders.specs import Part
from sportsrec_env.errors import SportsRecError
from sportsrec_env.ids import RECOGNISE, SENSE, STREAM
from sportsrec_env.plugins import reference_to, require_method

if TYPE_CHECKING:
    from sportsrec_encoders.heads.head import Head

EncoderSpec = str | Encoder | Sequence[str | Encoder]
Embed = Callable[[np.ndarray], np.ndarray]

# Of these dear streams, only the samples that a step sees are embedded. Of the others all are, so
# that training can sample them at other moments.
PICTURES = ("rgb", "depth")
FLOW = "flow"


@dataclass(frozen=True, eq=False)
class Branch:
    """`name` is what `create_encoder` makes the encoder from, and `head` any other than its own.

    `source` is a stream's name, or `flow`, which is made from `rgb`.
    """

    name: str
    source: str
    encoder: Encoder
    head: str = ""

    @property
    def stream(self) -> str:
        """The clip's stream that it reads."""
        return "rgb" if self.source == FLOW else self.source

    @property
    def label(self) -> str:
        """Its part of a spec."""
        source = "" if self.source == _own_stream(self.encoder) else f"@{self.source}"
        return f"{self.name}{source}{self.head and '~'}{self.head}"

    @property
    def follows(self) -> bool:
        """Whether a sample's features depend on the samples before it."""
        return self.source == FLOW or hasattr(self.encoder, "follow")

    def start(self) -> Embed:
        """A function that embeds one clip's samples, in as many calls as is handy."""
        stages: list[Embed] = [FlowPictures()] if self.source == FLOW else []
        if self.source == "depth" and _own_stream(self.encoder) == "rgb":
            stages.append(depth_picture)
        if hasattr(self.encoder, "follow"):
            if self.stream not in PICTURES:
                raise SportsRecError(
                    f"The encoder {self.name} has `follow`, which is for pictures."
                )
            stages.append(self.encoder.follow())
        return partial(self._embed, stages)

    def embed(self, samples: np.ndarray) -> np.ndarray:
        """The features of the samples with which a clip starts."""
        return self.start()(samples)

    def make_head(self, signature: Signature) -> "Head":
        if hasattr(self.encoder, "make_head") and not self.head:
            return self.encoder.make_head(signature)
        make = partial(create_head, self.head or getattr(self.encoder, "usual_head", "probe"))
        if not hasattr(self.encoder, "make_front"):
            return make(signature)
        from sportsrec_encoders.heads.front import Fronted

        return Fronted(self.encoder.make_front(signature), make)

    def _embed(self, stages: Sequence[Embed], samples: np.ndarray) -> np.ndarray:
        """The encoder's output, checked."""
        try:
            for stage in stages:
                samples = np.stack([stage(sample) for sample in samples])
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


def default_spec(streams: Collection[str], env: str = RECOGNISE) -> str:
    """An encoder for every stream. In an endless one, signals are told apart by their rhythm."""
    # Frames that are paid for are scored one by one, so nothing may follow them.
    depth = "depth-views" if env == SENSE else "depth-motion"
    pose = {RECOGNISE: "stgcn+dtw+body", STREAM: "body", SENSE: "stgcn"}[env]
    usual = {"rgb": "swin-22k", "depth": depth, "pose": pose}
    plain = "signals" if env == STREAM else "precomputed"
    others = [f"{plain}@{stream}" for stream in streams if stream not in usual]
    return "+".join([spec for stream, spec in usual.items() if stream in streams] + others)


def make_branches(
    spec: EncoderSpec, streams: Collection[str] = (), device: str = "auto", precision: str = "auto"
) -> list[Branch]:
    """Frame encoders read depth if `streams` has that and no RGB."""
    parts: list[Any] = []
    for part in spec if isinstance(spec, list | tuple) else [spec]:
        parts += part.split("+") if isinstance(part, str) else [part]
    branches = []
    for part in parts:
        if isinstance(part, str):
            name, stream, head = Part.parse(part)
            encoder = create_encoder(name, device=device, precision=precision)
            if head:
                create_head(head, Signature((2,), 2))  # so that a slip is told before encoding
        else:
            name, stream, head = reference_to(part), "", ""
            encoder = require_method(part, "encoder", "embed")
        own = _own_stream(encoder)
        instead = own == "rgb" and "rgb" not in streams and "depth" in streams
        branches.append(Branch(name, stream or ("depth" if instead else own), encoder, head))
    if not branches:
        raise SportsRecError("Name at least one encoder.")
    return branches


def _own_stream(encoder: Encoder) -> str:
    return getattr(encoder, "stream", "rgb")
