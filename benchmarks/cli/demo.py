"""`demo`."""

from argparse import Namespace
from pathlib import Path

import numpy as np

from sportsrec_agents import Task, create_agent
from sportsrec_agents.agent import Training
from sportsrec_benchmarks.terminal import print_table
from sportsrec_env.bank import Bank
from sportsrec_env.envs.game import Game
from sportsrec_env.play import play
from sportsrec_env.rendering.movie import check_movie_name, replay, write_movie
from sportsrec_env.storage import check_absent

_AGENTS = (
    "actrans",
    "backward-induction",
    "threshold",
    "fixed-step",
    "last-step",
    "first-step",
    "random",
)
_OWN_FILE = Path("runs/demo.gif")
_REPLAYED = "badminton_smash", "basketball_jump_shot", "swimming_butterfly"


def demo(arguments: Namespace) -> None:
    out = arguments.out or _OWN_FILE
    check_movie_name(out)
    check_absent(out, arguments.overwrite or out == _OWN_FILE)
    game = Game(Bank())
    test, agents = game.on("test"), {name: create_agent(name, Task.of(game)) for name in _AGENTS}
    rows = [("Agent", "Return", "Accuracy", "Waits")]
    for name, agent in agents.items():
        agent.fit(game, Training())
        played = play(test, agent)
        accuracy = np.mean(played.decisions == test.labels)
        rows.append((name, f"{played.score:.3f}", f"{accuracy:.1%}", f"{played.steps.mean():.1f}"))
    print_table(f"The built-in task, which is simulated: {test.num_clips} test clips", rows)

    # One move each of the first three test athletes.
    labels = map(game.bank.class_names.index, _REPLAYED)
    clips = [int(np.flatnonzero(test.labels == label)[n]) for n, label in enumerate(labels)]
    write_movie(out, replay(test, agents["actrans"], clips), 1 / game.bank.step_seconds)
    print(f"A replay of actrans is {out}")
