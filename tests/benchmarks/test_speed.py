import json

import numpy as np
import pytest

from sportsrec_benchmarks.speed import SUITE
from sportsrec_benchmarks.speed.environments import MinimalReplay
from sportsrec_env.bank import Bank
from sportsrec_env.envs.game import Game


def test_the_peer_plays_the_same_game():
    game = Game(Bank())
    env = MinimalReplay(game)
    observation, _ = env.reset()
    (row,) = np.flatnonzero((game.observations == observation).all(1))
    assert np.array_equal(env.step(game.wait_action)[0], game.observations[row + 1])
    assert env.step(game.labels[np.searchsorted(game.first_rows, row)])[1:3] == (1, True)


@pytest.mark.slow
def test_the_suite_reports_ratios(sportsrec, no_data):
    parts = [name for name in SUITE if name != "video"]  # which takes minutes even when quick
    report = json.loads(sportsrec("speed", "--quick", "--json", "--only", *parts))
    assert list(report) == ["hardware", *parts]
    assert all(
        report[name]["ratio"] == report[name]["ours"] / report[name]["theirs"] for name in parts
    )
