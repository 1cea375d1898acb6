"""Which results may be compared, and how they rank."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from sportsrec_benchmarks.leaderboard.statistics import Estimate, bootstrap_means
from sportsrec_benchmarks.recipes import recipe_of
from sportsrec_benchmarks.scoring.result import RESULT, Result
from sportsrec_env.envs.family import game_class
from sportsrec_env.errors import SportsRecError, collect
from sportsrec_env.ids import STREAM

T = TypeVar("T")

REWARD_BUDGET = 100_000
REFERENCE_AGENT = "actrans"
_GAME = ("env", "task", "horizon", "step_seconds", "evidence")
_COSTS = ("wait_cost", "look_cost", "false_alarm_cost")


@dataclass(frozen=True)
class Row:
    """`gap` is the paired difference in return from the first row."""

    name: str
    results: Sequence[Result]
    score: Estimate
    gap: Estimate

    def mean(self, *keys: str) -> Any:
        """Over the runs, of what lies under these keys. None if a run does not say."""
        values: list[Any] = [result.content for result in self.results]
        for key in keys:
            values = [value[key] for value in values]
        return None if None in values else np.mean(values, 0)

    @property
    def status(self) -> str:
        return "reproduced" if all(r.is_reproduced for r in self.results) else "self-reported"


@dataclass(frozen=True)
class Board:
    """Rows that played the same game, the best first."""

    title: str
    rows: Sequence[Row]

    @property
    def example(self) -> Result:
        return self.rows[0].results[0]


def find_results(paths: Iterable[Path]) -> list[Result]:
    """Those named, and those in the folders named. One that is there twice counts once."""
    files: list[Path] = []
    for path in paths:
        files += (
            [f for f in sorted(path.rglob("*.json")) if _is_result(f)] if path.is_dir() else [path]
        )
    results = sorted(collect(Result.read, files), key=lambda result: result.is_reproduced)
    return sorted({result.claim: result for result in results}.values(), key=lambda r: r.claim)


def agent_boards(results: Sequence[Result]) -> list[Board]:
    """One for each bank and game, and one more of the agents that had only rewards and a budget."""
    boards = []
    for played in _grouped(
        results, lambda r: (r.content["bank_hash"], *_values(r, "protocol", *_GAME, *_COSTS))
    ):
        _check_same_bank(played)
        settings = played[0].settings
        title = (
            f"{_describe(played)} · {settings['encoder']}, encoder seed {settings['encoder_seed']}"
            f" · bank {played[0].content['bank_hash'][:8]}"
        )
        budgeted = [
            r
            for r in played
            if r.content["learns_from"] == "rewards" and r.settings["steps"] == REWARD_BUDGET
        ]
        if others := [result for result in played if result not in budgeted]:
            boards.append(_ranked(title, others, agent_name))
        if budgeted:
            suffix = f" · rewards only, {REWARD_BUDGET:,} steps"
            boards.append(_ranked(title + suffix, budgeted, lambda r: r.settings["agent"]))
    # A bank that only the reference agent has played is a row of the encoders' table already.
    several = [b for b in boards if [row.name for row in b.rows] != [REFERENCE_AGENT]]
    return sorted(several or boards, key=lambda board: board.title)


def encoder_boards(results: Sequence[Result]) -> list[Board]:
    """With the agent fixed. Encoder seeds are pooled, and so are numbered protocols and folds.

    Where some encoders have run on fewer of those, all meet again on just them.
    """
    boards = []
    fixed = [result for result in results if agent_name(result) == REFERENCE_AGENT]
    for played in _grouped(fixed, lambda r: (_protocol_family(r), *_values(r, *_GAME, *_COSTS))):
        encoders = _grouped(played, _encoder_name)
        for tests in set(map(_tests, encoders)):
            rivals = [result for runs in encoders if tests <= _tests(runs) for result in runs]
            pooled = [result for result in rivals if result.settings["test_clips"] in tests]
            boards.append(_ranked(_describe(pooled), pooled, _encoder_name))
    return sorted(boards, key=lambda board: board.title)


def agent_name(result: Result) -> str:
    agent, steps = _values(result, "agent", "steps")
    return f"{agent} ({steps:,} steps)" if steps else agent


def _encoder_name(result: Result) -> str:
    encoder, *details = _values(result, "encoder", "fusion", "embedding_dim", "adaptation")
    name = f"{encoder} ({', '.join(str(detail) for detail in details if detail)})"
    recipe = recipe_of(result.settings)
    return f"{recipe}: {name}" if recipe else name


def _tests(results: Sequence[Result]) -> frozenset[str]:
    return frozenset(result.settings["test_clips"] for result in results)


def _ranked(title: str, results: Sequence[Result], name_of: Callable[[Result], str]) -> Board:
    def mean(runs: Sequence[Result]) -> float:
        return float(np.mean([result.scores["return"] for result in runs]))

    rivals = sorted(_grouped(results, name_of), key=lambda runs: (-mean(runs), name_of(runs[0])))
    resampled = bootstrap_means(
        [[(r.records, r.records.returns(r.settings)) for r in runs] for runs in rivals]
    )
    rows = [
        Row(
            name_of(runs[0]),
            runs,
            Estimate.of(mean(runs), means),
            Estimate.of(mean(runs) - mean(rivals[0]), means - resampled[0]),
        )
        for runs, means in zip(rivals, resampled, strict=True)
    ]
    return Board(title, rows)


def _describe(results: Sequence[Result]) -> str:
    _, task, horizon, _, evidence = _values(results[0], *_GAME)
    priced = (*results[0].records.COSTS, *["wait_cost"] * game_class(results[0].env).must_answer)
    costs = {name: results[0].settings[name] for name in _COSTS if name in priced}
    names = {r.settings["protocol"] or "" for r in results}
    protocols = ", ".join(sorted(names, key=lambda name: (len(name), name)))
    parts = (
        task,
        protocols and f"protocol {protocols}",
        f"{'memory' if results[0].env == STREAM else 'horizon'} {horizon}",
        *(f"{name.replace('_', ' ')} {cost:.4g}" for name, cost in costs.items()),
    )
    return " · ".join(filter(None, [*parts, "" if evidence else "no evidence"]))


def _protocol_family(result: Result) -> str:
    protocol = result.settings["protocol"] or ""
    return "numbered" if protocol.isdigit() else protocol.rpartition(" of ")[2]


def _check_same_bank(results: Sequence[Result]) -> None:
    first = results[0]
    for other in results[1:]:
        same = first.content["class_names"] == other.content["class_names"] and all(
            np.array_equal(getattr(first.records, column), getattr(other.records, column))
            for column in first.records.FIXED
        )
        if not same:
            raise SportsRecError(
                f"{first.path} and {other.path} name the same bank, and disagree on what it "
                "holds. Leave out the one that `sportsrec evaluate` does not reproduce."
            )


def _is_result(path: Path) -> bool:
    """Runs and banks hold other JSON files. Anywhere else, every JSON file is taken for one."""
    folders = path.parents[:2]
    marked = any(
        (f / name).exists() for f in folders for name in ("run.json", "bank.json", "draft.json")
    )
    return not path.name.startswith(".") and (path.name == RESULT or not marked)


def _values(result: Result, *keys: str) -> tuple[Any, ...]:
    return tuple(result.settings.get(key) for key in keys)


def _grouped(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    groups: dict[Hashable, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return list(groups.values())
