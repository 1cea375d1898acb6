"""What one step costs, in parameters, arithmetic and time."""

import time
from collections.abc import Callable
from functools import partial
from statistics import median

import numpy as np
import torch
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

from sportsrec_encoders.branch import PICTURES, Branch
from sportsrec_encoders.frames.timm_encoder import TimmEncoder
from sportsrec_encoders.heads.past import Past
from sportsrec_encoders.identity import made_up_samples
from sportsrec_encoders.pipeline import Pipeline


def count_flops(work: Callable[[], object]) -> int:
    """Those of matrix products, convolutions and attention, by torch's counter."""
    with torch.no_grad(), FlopCounterMode(display=False) as counter:
        work()
    return counter.get_total_flops()


def median_milliseconds(work: Callable[[], object], repeats: int) -> float:
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - started)
    return round(1000 * median(seconds), 3)


@torch.no_grad()
def encoder_cost(pipeline: Pipeline) -> dict[str, float]:
    """Of a step in which every stream has a new sample."""
    branches, network, device = pipeline.branches, pipeline.network, pipeline.device
    shapes = zip(branches, pipeline.sample_shapes, strict=True)
    samples = [made_up_samples(branch.stream, shape, 1) for branch, shape in shapes]
    present = torch.ones(1, 1, len(branches), device=device)

    def step() -> None:
        embedded = (branch.embed(x) for branch, x in zip(branches, samples, strict=True))
        features = [torch.tensor(x, device=device)[None] for x in embedded]
        network(features, present, Past())[1].cpu()

    zeros = [
        torch.zeros(1, 1, *signature.shape, device=device) for signature in pipeline.signatures
    ]
    flops = count_flops(lambda: network(zeros, present, Past()))
    weights = list(network.state_dict().values())
    for branch, sample in zip(branches, samples, strict=True):
        encoder = branch.encoder
        parts = encoder, getattr(encoder, "model", None), *getattr(encoder, "__dict__", {}).values()
        weights += {w for part in parts if isinstance(part, nn.Module) for w in part.parameters()}
        flops += _embedding_flops(branch, sample)
    return {
        "parameters": sum(weight.numel() for weight in weights),
        "flops": flops,
        "latency_ms": median_milliseconds(step, 3),
    }


def picture_flops(pipeline: Pipeline) -> int:
    """Of embedding one sample of each stream of pictures."""
    return sum(
        _embedding_flops(branch, made_up_samples(branch.stream, shape, 1))
        for branch, shape in zip(pipeline.branches, pipeline.sample_shapes, strict=True)
        if branch.stream in PICTURES
    )


def _embedding_flops(branch: Branch, sample: np.ndarray) -> int:
    if isinstance(encoder := branch.encoder, TimmEncoder):
        # The counter cannot see inside oneDNN's kernels, so timm's own model is counted.
        return count_flops(partial(encoder.model, torch.zeros(1, 3, *encoder.input_size)))
    return count_flops(partial(branch.embed, sample))
