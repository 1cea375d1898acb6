"""The period of a repeated motion."""

import numpy as np
from scipy.signal import correlate, find_peaks

_LEAST_LIKENESS, _SHORTEST_PERIOD = 0.45, 0.3


def find_period(times: np.ndarray, series: np.ndarray) -> float | None:
    """In seconds, by the autocorrelation of `series` (T, D). None unless it comes round twice."""
    even, interval = np.linspace(times[0], times[-1], len(times), retstep=True)
    columns = [
        np.interp(even, times[seen], x[seen])
        for x in series.T
        if (seen := np.isfinite(x)).sum() > 1
    ]
    centred = [column - column.mean() for column in columns]
    if not centred or not np.any(centred):
        return None
    count = len(even)
    likeness = np.sum([correlate(x, x)[count - 1 :] for x in centred], 0) / np.arange(count, 0, -1)
    likeness = likeness[: int(0.56 * count) + 1] / likeness[0]
    lags, _ = find_peaks(likeness, _LEAST_LIKENESS, prominence=_LEAST_LIKENESS)
    lags = lags[lags * interval >= _SHORTEST_PERIOD]
    # Multiples of the period fit about as well, so it is the first that nearly equals the best.
    return (
        float(interval * lags[likeness[lags] >= 0.8 * likeness[lags].max()][0])
        if len(lags)
        else None
    )
