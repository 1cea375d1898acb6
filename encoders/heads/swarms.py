"""Two searches without gradients. Each maximises `fitness`, which scores one position."""

from collections.abc import Callable

import numpy as np

Fitness = Callable[[np.ndarray], float]


def fish_swarm(
    fitness: Fitness, dimensions: int, rng: np.random.Generator, fish: int = 12, rounds: int = 12
) -> np.ndarray:
    """The artificial fish swarm, in the unit cube.

    A fish follows its best neighbour or joins their centre, if that is better and not crowded.
    Failing both it preys: it tries a few places in sight, and wanders if none is better.
    """
    school = rng.random((fish, dimensions))
    food = np.array([fitness(position) for position in school])
    best, most = school[food.argmax()].copy(), food.max()
    for done in range(rounds):
        sight = 0.45 * np.sqrt(dimensions) * (1 - 0.7 * done / rounds)
        for index, position in enumerate(school):
            near = np.flatnonzero(np.linalg.norm(school - position, axis=1) < sight)
            near = near[near != index]
            glances = rng.normal(0, 0.6 * sight / np.sqrt(dimensions), (3, dimensions))
            places = list(position + glances)
            if 0 < len(near) < 0.7 * fish:
                goals = school[near[food[near].argmax()]], school[near].mean(0)
                places[:0] = [
                    position + rng.uniform(0.3, 0.8) * (goal - position) for goal in goals
                ]
            for place in places:
                if (found := fitness(place := place.clip(0, 1))) > food[index]:
                    break
            school[index], food[index] = place, found
            if found > most:
                best, most = place, found
    return best


def particle_swarm(
    fitness: Fitness, start: np.ndarray, rng: np.random.Generator, rounds: int = 25
) -> np.ndarray:
    """Particle swarm optimisation from the positions `start`, with Clerc's constants."""
    positions, velocities, own_best = start.copy(), np.zeros_like(start), start.copy()
    scores = np.array([fitness(position) for position in positions])
    for _ in range(rounds):
        pulls = np.stack([own_best - positions, own_best[scores.argmax()] - positions])
        velocities = 0.73 * velocities + 1.5 * (rng.random(pulls.shape) * pulls).sum(0)
        positions += velocities
        found = np.array([fitness(position) for position in positions])
        own_best[found > scores] = positions[found > scores]
        scores = np.maximum(scores, found)
    return own_best[scores.argmax()]
