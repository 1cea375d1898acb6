"""Fitted encoders, from raw streams to observations: what a bank and a run keep of them."""

import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file, save
from torch import Tensor

from sportsrec_encoders.branch import Branch, EncoderSpec, make_branches
from sportsrec_encoders.building.features import embed_stream
from sportsrec_encoders.contract import Signature
from sportsrec_encoders.hardware import pick_device
from sportsrec_encoders.heads.committee import Committee
from sportsrec_encoders.heads.head import Head
from sportsrec_encoders.identity import made_up_samples
from sportsrec_encoders.network import Network
from sportsrec_encoders.registry import create_encoder
from sportsrec_encoders.timeline import Timeline, stack_steps
from sportsrec_env.data import Clip, Layout
from sportsrec_env.data.timing import first_step_seeing
from sportsrec_env.errors import SportsRecError, reading
from sportsrec_env.plugins import is_reference
from sportsrec_env.storage import read_record, write_record


def network_inputs(
    clips: Sequence[Sequence[Timeline]],
    step_seconds: float,
    device: torch.device,
    limit: int = sys.maxsize,
) -> tuple[list[Tensor], Tensor, list[int]]:
    """Each clip's timelines, one for a branch → what `Network` takes, and each clip's steps."""
    lengths = [min(max(line.count_steps(step_seconds) for line in clip), limit) for clip in clips]
    features = [
        stack_steps(lines, step_seconds, max(lengths)) for lines in zip(*clips, strict=True)
    ]
    starts = np.array([[line.start for line in clip] for clip in clips])
    present = np.arange(max(lengths))[:, None] >= first_step_seeing(starts, step_seconds)[:, None]
    tensors = [torch.as_tensor(x, dtype=torch.float32, device=device) for x in (*features, present)]
    return tensors[:-1], tensors[-1], lengths


@dataclass(frozen=True, eq=False)
class Pipeline:
    """`sample_shapes` are those of the raw samples that each branch was fitted on.

    `pose_estimator` names what estimated the poses, if they did not come with the clips.
    """

    branches: Sequence[Branch]
    sample_shapes: Sequence[Sequence[int]]
    network: Network
    step_seconds: float
    pose_estimator: str | None = None

    @property
    def signatures(self) -> list[Signature]:
        return [head.signature for head in self.network.heads]

    @property
    def streams(self) -> set[str]:
        return {branch.stream for branch in self.branches}

    @property
    def device(self) -> torch.device:
        return self.network.evidence.weight.device

    def pose_format(self) -> tuple[Layout | None, int]:
        """The layout of the poses that it reads, if any, and their number of axes."""
        pairs = zip(self.signatures, self.sample_shapes, strict=True)
        return next(((s.layout, shape[-1] - 1) for s, shape in pairs if s.layout), (None, 0))

    def observe(self, clip: Clip) -> tuple[np.ndarray, np.ndarray]:
        """A clip's embedding (T, E) and evidence (T, 1 + branches, K), with no horizon."""
        timelines = [
            embed_stream(branch, clip.streams[branch.stream], self.step_seconds, signature.layout)
            if branch.stream in clip.streams
            else Timeline.absent(signature.shape)
            for branch, signature in zip(self.branches, self.signatures, strict=True)
        ]
        features, present, _ = network_inputs([timelines], self.step_seconds, self.device)
        embedding, evidence = self.network.run(features, present)
        return embedding[0].cpu().numpy(), evidence[0].cpu().numpy()

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True)
        weights = {name: x.cpu().contiguous() for name, x in self.network.state_dict().items()}
        branches = []
        for index, (branch, signature) in enumerate(
            zip(self.branches, self.signatures, strict=True)
        ):
            shape = self.sample_shapes[index]
            weights[f"canary.{index}"] = _canary(branch, shape)
            described: dict[str, Any] = {
                "name": branch.name,
                "stream": branch.source,
                "head": branch.head,
                "sample_shape": shape,
            }
            described["advisers"] = len(getattr(self.network.heads[index], "advisers", ()))
            branches.append(described | asdict(signature))
        (folder / "weights.safetensors").write_bytes(save(weights))
        record = {
            "branches": branches,
            "step_seconds": self.step_seconds,
            "pose_estimator": self.pose_estimator,
            "horizon": self.network.evidence.horizon,
            "embedding_dim": self.network.projection.linear.out_features,
            "fusion": self.network.fusion,
            "endless": self.network.memory is not None,
        }
        write_record(folder / "model.json", record)

    @classmethod
    def load(
        cls,
        folder: Path,
        encoder: EncoderSpec | None = None,
        *,
        device: str = "auto",
        precision: str = "auto",
    ) -> "Pipeline":
        """`encoder` must bring any encoder of the user's own again, as files never import code."""
        record = read_record(folder / "model.json", "fitted encoders")
        supplied = [] if encoder is None else make_branches(encoder, (), device, precision)
        own = iter(branch.encoder for branch in supplied if is_reference(branch.name))
        with reading(folder, "fitted encoders"):
            weights = load_file(folder / "weights.safetensors")
            branches, heads = [], []
            for index, entry in enumerate(record["branches"]):
                name = entry["name"]
                made = (
                    next(own, None)
                    if is_reference(name)
                    else create_encoder(name, device=device, precision=precision)
                )
                if made is None:
                    raise SportsRecError(
                        f"{folder}: was made with your encoder {name}, and a file never imports "
                        f"code. Supply it again: --encoder {name}, or `encoder=` in Python."
                    )
                branches.append(
                    branch := Branch(name, entry["stream"], made, entry.get("head", ""))
                )
                _check_unchanged(branch, entry["sample_shape"], weights.pop(f"canary.{index}"))
                heads.append(_make_head(branch, entry))
            options = {key: record[key] for key in ("fusion", "endless") if key in record}
            network = Network(heads, record["embedding_dim"], record["horizon"], **options)
            network.load_state_dict(weights)
            shapes = [entry["sample_shape"] for entry in record["branches"]]
            rest = record["step_seconds"], record["pose_estimator"]
        return cls(branches, shapes, network.to(pick_device(device)), *rest)


def load_skeleton_head(folder: Path) -> Head:
    """The fitted ST-GCN alone, without loading any other encoder."""
    record = read_record(folder / "model.json", "fitted encoders")
    for index, entry in enumerate(record["branches"]):
        if entry["name"].startswith("stgcn") and not entry.get("head"):
            head = _make_head(Branch(entry["name"], "pose", create_encoder(entry["name"])), entry)
            head.load_state_dict(_weights_under(folder, f"heads.{index}."))
            return (head.chair if isinstance(head, Committee) else head).eval()
    raise SportsRecError(f"{folder.parent}: was made without `stgcn`. Encode the dataset with it.")


@torch.no_grad()
def inherit_weights(head: Head, branch: Branch, folder: Path) -> bool:
    """Copy what fits of the same branch's trained weights in `folder`, and say whether any did.

    A classifier keeps the rows of the classes that have the same name.
    """
    entries = read_record(folder / "model.json", "fitted encoders")["branches"]
    wanted = branch.name, branch.source, branch.head
    for index, entry in enumerate(entries):
        if (entry["name"], entry["stream"], entry.get("head", "")) != wanted:
            continue
        theirs = _weights_under(folder, f"heads.{index}.{'chair.' if entry['advisers'] else ''}")
        ours, names, copied = head.state_dict(), list(entry.get("class_names", ())), set()
        for key in ours.keys() & theirs.keys():
            if ".classify." in key:
                for row, name in enumerate(head.signature.class_names):
                    if name in names:
                        ours[key][row] = theirs[key][names.index(name)]
            elif ours[key].shape == theirs[key].shape and not key.endswith("mirrors"):
                copied.add(key)
                ours[key].copy_(theirs[key])
        # Without its first layer, the rest would be fed what it does not know.
        return any(key.endswith(".lift.weight") for key in copied)
    return False


def _weights_under(folder: Path, prefix: str) -> dict[str, Tensor]:
    with reading(folder, "fitted encoders"):
        weights = load_file(folder / "weights.safetensors")
    return {key.removeprefix(prefix): x for key, x in weights.items() if key.startswith(prefix)}


def _make_head(branch: Branch, entry: dict[str, Any]) -> Head:
    layout = entry["layout"] and Layout(**entry["layout"])
    signature = Signature(tuple(entry["shape"]), entry["classes"], layout)
    if "horizon" in entry:
        signature = replace(
            signature, horizon=entry["horizon"], class_names=tuple(entry["class_names"])
        )
    chair, *advisers = (branch.make_head(signature) for _ in range(1 + entry["advisers"]))
    return Committee(chair, advisers) if advisers else chair


def _canary(branch: Branch, shape: Sequence[int]) -> Tensor:
    """What the encoder makes of one made-up sample."""
    return torch.tensor(branch.embed(made_up_samples(branch.stream, shape, 1))).flatten()


def _check_unchanged(branch: Branch, shape: Sequence[int], before: Tensor) -> None:
    now = _canary(branch, shape)
    # Loose enough for another machine's precision.
    if now.shape != before.shape or (now - before).norm() > 0.1 * before.norm():
        raise SportsRecError(
            f"The encoder {branch.name} no longer gives the features that this was fitted on. "
            "Restore its code and weights, or fit again."
        )
