"""Checks that an encoder keeps the promises. Every bank is built only after they pass."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from sportsrec_encoders.branch import Branch
from sportsrec_encoders.heads.head import Head
from sportsrec_encoders.heads.past import Past
from sportsrec_encoders.identity import made_up_samples
from sportsrec_env.errors import SportsRecError

# For each check by name, what is wrong, or None.
Findings = dict[str, str | None]

_SAMPLES = 6
_EXACT = 1e-5
# Batches of other sizes take other kernels, whose rounding differs, in bf16 by about 1%.
_OTHER_KERNEL = 0.04


def check_embedding(branch: Branch, sample_shape: Sequence[int]) -> Findings:
    """`embed` must give the same row for a sample whatever comes with it."""
    samples, others = (
        made_up_samples(branch.stream, sample_shape, _SAMPLES, seed) for seed in (0, 1)
    )
    half = _SAMPLES // 2
    features = branch.embed(samples)
    if not _close(features, branch.embed(samples), _EXACT):
        return {"determinism": "`embed` gives other features each time. Put its model in eval mode"}
    other_future = branch.embed(np.concatenate([samples[:half], others[half:]]))
    embed = branch.start()
    one_by_one = np.concatenate([embed(sample[None]) for sample in samples])
    return {
        "determinism": None,
        "causality": None
        if _close(features[:half], other_future[:half], _EXACT)
        else "`embed` looks ahead: its rows change with later samples. Embed each by itself",
        "streaming": None
        if _close(features, one_by_one, _OTHER_KERNEL)
        else "`embed` differs between single samples and a batch. Pool over time in a head",
    }


@torch.no_grad()
def check_head(head: Head, features: Tensor, memory: int | None = None) -> Findings:
    """A head must give the same whatever follows, and step by step. `features` is (T, ...)."""
    clip = features[torch.arange(2 * _SAMPLES) % len(features)][None]
    noise = torch.randn(clip.shape, generator=torch.Generator().manual_seed(0)).to(clip.device)
    clip = clip + 0.1 * clip.std() * noise * (clip != 1) * (clip != 0)
    changed = torch.cat([clip[:, :_SAMPLES], 2 * clip[:, :_SAMPLES].flip(1), clip], 1)

    def outputs(steps: Tensor, past: Past) -> np.ndarray:
        return torch.cat([x[0].flatten(1) for x in head(steps, past)], 1).cpu().numpy()

    whole, past, streamed = outputs(clip, Past(memory=memory)), Past(memory=memory), []
    for step in clip.split(1, 1):
        streamed.append(outputs(step, past))
        past = past.continued()
    return {
        "head's finiteness": None if np.isfinite(whole).all() else "its head gives NaN or infinity",
        "head's causality": None
        if _close(whole[:_SAMPLES], outputs(changed, Past(memory=memory))[:_SAMPLES], 1e-3)
        else "its head looks ahead: its steps change with later ones",
        "head's streaming": None
        if _close(whole, np.concatenate(streamed), 1e-3)
        else "its head gives other numbers step by step. Reach earlier steps through `past`",
    }


def require(branch: Branch, findings: Findings) -> None:
    for problem in filter(None, findings.values()):
        raise SportsRecError(f"The encoder {branch.name} cannot be used: {problem}.")


def _close(a: np.ndarray, b: np.ndarray, tolerance: float) -> bool:
    return a.shape == b.shape and bool(
        np.linalg.norm(a - b) <= tolerance * np.linalg.norm(a) + 1e-9
    )
