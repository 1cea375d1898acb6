"""The one error that users meet: its message names the input, the cause and the cure."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


class SportsRecError(ValueError):
    """Bad input. The command line prints the message and no traceback."""

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = list(problems)

    def __str__(self) -> str:
        heading = [f"{len(self.problems)} problems:"] if len(self.problems) > 1 else []
        return "\n".join(heading + self.problems)


def look_up(kind: str, name: str, known: Mapping[str, T]) -> T:
    """Return `known[name]`, or raise an error that lists the choices."""
    if name in known:
        return known[name]
    hint = "".join(f" Did you mean {match!r}?" for match in get_close_matches(str(name), known, 1))
    raise SportsRecError(f"Unknown {kind} {name!r}.{hint} Choose from: {', '.join(known)}.")


@contextmanager
def reading(path: Path, expected: str) -> Iterator[None]:
    """Turn whatever a parser raises on a broken file into an error that names the file."""
    try:
        yield
    except SportsRecError:
        raise
    except FileNotFoundError as error:
        raise SportsRecError(f"{error.filename or path}: no such file or folder.") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise SportsRecError(
            f"{path}: line {line} is not UTF-8 text. Save the file with the UTF-8 encoding."
        ) from error
    except Exception as error:
        cause = " ".join(f"{getattr(error, 'strerror', None) or error}".split())
        cause = f"no {cause}" if isinstance(error, KeyError) else cause
        raise SportsRecError(
            f"{path}: cannot be read as {expected} ({cause}). Repair or replace it."
        ) from error


def raise_together(problems: Iterable[str]) -> None:
    """Report every problem of one pass in one error, a line each."""
    if found := list(dict.fromkeys(problems)):
        raise SportsRecError(*found)


def attempt(work: Callable[[T], R], items: Iterable[T]) -> tuple[list[R], list[str]]:
    """Map `work` over the items: its results, and the problems of those on which it failed."""
    results, problems = [], []
    for item in items:
        try:
            results.append(work(item))
        except SportsRecError as error:
            problems += error.problems
    return results, problems


def collect(work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """Map `work` over all the items, and only then report those that failed."""
    results, problems = attempt(work, items)
    raise_together(problems)
    return results
