"""The parts of a spec: `name,option=value@stream~head,option=value`."""

import inspect
import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

from sportsrec_env.errors import SportsRecError, look_up

T = TypeVar("T")


class Part(NamedTuple):
    """`encoder` and `head` keep their options."""

    encoder: str
    stream: str
    head: str

    @classmethod
    def parse(cls, text: str) -> "Part":
        rest, _, head = text.strip().partition("~")
        encoder, _, stream = rest.partition("@")
        return cls(encoder, stream, head)


def bare(text: str) -> str:
    """A name without its options."""
    return text.partition(",")[0]


def call_with_options(make: Callable[..., T], text: str, *arguments: Any, **offered: Any) -> T:
    """Call `make` with the options of `text`, and those of `offered` that it has parameters for."""
    name, *pairs = text.split(",")
    parameters = inspect.signature(make).parameters
    known = {key: each for key, each in parameters.items() if each.default is not each.empty}
    options = {key: value for key, value in offered.items() if key in parameters}
    for pair in pairs:
        key, _, written = pair.partition("=")
        default, value = look_up(f"option of {name}:", key, known).default, written
        if not isinstance(default, str):
            with suppress(ValueError):
                value = json.loads(written)
            kinds = (int, float) if type(default) is float else (type(default),)
            if type(value) not in kinds or (type(default) is int and int(value) < 1):
                raise SportsRecError(
                    f"{name}: {key} must be like {json.dumps(default)}, not {written!r}."
                )
        options[key] = value
    return make(*arguments, **options)
