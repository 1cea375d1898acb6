"""What one step costs, in parameters, arithmetic and time."""

import time
from collections.abc import Callable
from functools import partial
from statistics import median

import torch
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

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

    flops = count_flops(step)
    weights = list(network.state_dict().values())
    for branch, sample in zip(branches, samples, strict=True):
        encoder = branch.encoder
        parts = encoder, *getattr(encoder, "__dict__", {}).values()
        weights += {w for part in parts if isinstance(part, nn.Module) for w in part.parameters()}
        if isinstance(encoder, TimmEncoder) and encoder.is_fused:
            # The counter cannot see inside oneDNN's kernels, so timm's own model is counted.
            image = torch.zeros(1, 3, *encoder.input_size)
            flops += count_flops(partial(encoder.model, image))
            flops -= count_flops(partial(branch.embed, sample))
    return {
        "parameters": sum(weight.numel() for weight in weights),
        "flops": flops,
        "latency_ms": median_milliseconds(step, 3),
    }
