"""`benchmark` and `leaderboard`."""

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from sportsrec_benchmarks.cli.options import ENCODING, PLAYING, given
from sportsrec_benchmarks.leaderboard.boards import find_results
from sportsrec_benchmarks.leaderboard.publish import make_tables, publish
from sportsrec_benchmarks.leaderboard.tables import Table
from sportsrec_benchmarks.terminal import print_table
from sportsrec_env.errors import SportsRecError

_USUAL_FOLDERS = Path("runs"), Path("benchmarks/results")


def benchmark(arguments: Namespace) -> None:
    from sportsrec_agents import list_agents
    from sportsrec_benchmarks.sweep import Sweep
    from sportsrec_benchmarks.tasks import env_of, locate

    env = env_of(locate(arguments.tasks[0]), arguments.env)
    axes = (
        "tasks",
        "protocols",
        "recipes",
        "encoders",
        "fusions",
        "encoder_seeds",
        "seeds",
        "wait_costs",
    )
    sweep = Sweep(
        env,
        **given(arguments, (*axes, "folds", "steps", "device", "ray")),
        agents=list_agents(env) if arguments.agents == ["all"] else arguments.agents,
        options=given(arguments, PLAYING),
        encoding=given(arguments, ENCODING),
    )
    _show(sweep.run(arguments.out))


def leaderboard(arguments: Namespace) -> None:
    tables = _show(arguments.results or [path for path in _USUAL_FOLDERS if path.is_dir()])
    if arguments.out:
        print(*publish(tables, arguments.out), sep="\n")


def _show(paths: Sequence[Path]) -> list[Table]:
    if not (results := find_results(paths)):
        places = ", ".join(map(str, paths or _USUAL_FOLDERS))
        raise SportsRecError(f"There are no results in {places}. Make some with `sportsrec run`.")
    tables = make_tables(results)
    for table in tables:
        print_table(f"{table.section}: {table.title}", table.main_cells())
    return tables
