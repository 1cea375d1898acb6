"""Fitting the small head of `SportsRecSense-v0`, on random patterns of looking."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from sportsrec_env.envs.glimpses import Glimpses

_PLAYS = 3000
_RATES = (0.0, 0.05, 0.1, 0.2, 0.4, 1.0)  # shares of steps that are looked at


def fit_glimpses(
    glimpses: Glimpses, clips: Sequence[np.ndarray], labels: Sequence[int], rng: np.random.Generator
) -> np.ndarray:
    """The weights. `clips` are the streams' evidence (T, streams, K), which must be out of fold."""
    picks = rng.integers(len(clips), size=_PLAYS)
    rates, lengths = rng.choice(_RATES, _PLAYS), np.array([len(clips[pick]) for pick in picks])
    state = glimpses.none(_PLAYS, clips[0].shape[-1])
    rows = []
    for now in range(lengths.max()):
        streams = np.stack([clips[pick][min(now, len(clips[pick]) - 1)] for pick in picks])
        step, under_way = np.full(_PLAYS, now), now < lengths
        who = np.flatnonzero((rng.random(_PLAYS) < rates) & (now > 0))
        glimpses.look(state, who, streams[who], step[who])
        parts = (
            glimpses.context(state, step),
            glimpses.terms(state, streams),
            np.take(labels, picks),
        )
        rows.append([part[under_way] for part in parts])
    context, terms, truth = map(np.concatenate, zip(*rows, strict=True))
    classes = terms.shape[-1]
    smoothing = 1 / (len(clips) + 2)  # so many clips without an error do not prove certainty
    targets = np.eye(classes, dtype=np.float32)[truth] * (1 - smoothing) + smoothing / classes

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        say = context @ flat.reshape(context.shape[1], -1)
        logs = log_softmax(np.einsum("nf,nfk->nk", say, terms), 1)
        slope = context.T @ np.einsum("nk,nfk->nf", np.exp(logs) - targets, terms)
        decay = 0.5 / len(clips)
        error = -(targets * logs).sum() / len(truth) + decay * flat @ flat / 2
        return error, slope.ravel() / len(truth) + decay * flat

    start = np.zeros(context.shape[1] * terms.shape[1])
    fitted = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 60}).x
    return fitted.reshape(context.shape[1], -1).astype(np.float32)
