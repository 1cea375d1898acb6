"""What tools mean by their numbers, where a file does not say it."""

import numpy as np


def mask_placeholders(people: np.ndarray) -> None:
    """Zero the scores, in (..., J, C + 1), of joints at the origin: tools put lost joints there.

    A person with negative coordinates is centred on a joint, so theirs stays.
    """
    points = people[..., :-1]
    centred = np.expand_dims((points < 0).any((-2, -1)), -1)
    people[~points.any(-1) & ~centred, -1] = 0
