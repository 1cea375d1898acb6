"""All the checks of one encoder, with its speed, without building a bank."""

import numpy as np
import torch

from sportsrec_encoders.branch import Branch
from sportsrec_encoders.building.features import Source
from sportsrec_encoders.checks import Findings, check_embedding, check_head
from sportsrec_encoders.contract import Signature
from sportsrec_encoders.cost import median_milliseconds
from sportsrec_encoders.hardware import pick_device
from sportsrec_encoders.heads.examples import Examples
from sportsrec_encoders.heads.past import Past
from sportsrec_encoders.identity import made_up_samples
from sportsrec_encoders.timeline import Timeline
from sportsrec_env.data import Dataset, Layout
from sportsrec_env.data.layouts import COCO
from sportsrec_env.errors import SportsRecError

_USUAL_SHAPES = {"rgb": (224, 224, 3), "depth": (240, 320), "pose": (len(COCO.joints), 3)}
_SIGNALS, _SAMPLES, _CLIPS = (16,), 12, 4


def examine(
    branch: Branch, dataset: Dataset | None, device: str
) -> tuple[Findings, dict[str, str]]:
    """On made-up samples, shaped as the dataset's are, or else as the built-in clips' are."""
    shape = _USUAL_SHAPES.get(branch.stream, _SIGNALS)
    layout: Layout | None = COCO if branch.stream == "pose" else None
    if dataset:
        source = Source(branch, dataset.clips)
        shape, layout = source.sample_shape, source.layout
    samples = made_up_samples(branch.stream, shape, _SAMPLES)
    try:
        features = branch.embed(samples)
        if branch.stream == "pose":
            branch.embed(np.zeros_like(samples))  # nobody in view
    except SportsRecError as error:
        return {"shapes and finiteness": str(error).rstrip(".")}, {}
    findings: Findings = {"shapes and finiteness": None, **check_embedding(branch, shape)}

    hardware = pick_device(device)
    clips = [Timeline(np.arange(_SAMPLES) / 10, np.roll(features, n, 0)) for n in range(_CLIPS)]
    head = branch.make_head(Signature(features.shape[1:], 2, layout)).to(hardware)
    examples = Examples(clips, np.arange(_CLIPS) % 2, 0.1, _SAMPLES, hardware)
    head.fit(examples, np.random.default_rng(0))
    steps = torch.tensor(features, device=hardware)
    findings |= check_head(head.eval(), steps)
    with torch.no_grad():
        batch = median_milliseconds(lambda: branch.embed(samples), 1)
        step = median_milliseconds(
            lambda: (branch.embed(samples[:1]), head(steps[None, :1], Past())[1].cpu()), 3
        )
    return findings, {
        "features of a sample": "×".join(map(str, features.shape[1:])),
        "samples embedded a second": f"{1000 * _SAMPLES / max(batch, 1e-3):,.1f}",
        "milliseconds for a live step": f"{step:.1f}",
    }
