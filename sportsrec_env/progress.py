"""Progress bars and notes, on stderr."""

import logging
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

from tqdm.auto import tqdm

T = TypeVar("T")

log = logging.getLogger("sportsrec")


@cache
def note_once(message: str) -> None:
    log.warning(message)


@contextmanager
def progress(description: str, total: int) -> Iterator[Callable[[int], object]]:
    """Yield a function that moves a bar on. The bar shows only on a terminal."""
    with tqdm(desc=description, total=total, leave=False, disable=None, file=sys.stderr) as bar:
        yield bar.update


def tracked(items: Sequence[T], description: str) -> Iterator[T]:
    with progress(description, len(items)) as advance:
        for item in items:
            yield item
            advance(1)
