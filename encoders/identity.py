"""Telling whether an encoder is still the same, so that nothing stale is ever served."""

import inspect
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np

import sportsrec_env.data
from sportsrec_encoders.branch import Branch
from sportsrec_env.storage import digest

if TYPE_CHECKING:
    from torch import nn

# By name, as libraries may also lie in the user's own site, or in that of another environment.
_LIBRARY_FOLDERS = {"site-packages", "dist-packages"}


def made_up_samples(stream: str, shape: Sequence[int], count: int, seed: int = 0) -> np.ndarray:
    """Random samples of a stream, the same on every machine."""
    values = np.random.default_rng(seed).random((count, *shape), np.float32)
    if stream == "rgb":
        return (255 * values * values.mean((1, 2, 3), keepdims=True) * 1.9).astype(np.uint8)
    if stream == "pose":
        values[..., -1] = 1
    return values


def feature_key(branch: Branch, sample_shape: Sequence[int]) -> str:
    """Changes whenever the branch's embedded samples could."""
    encoder = branch.encoder
    if hasattr(encoder, "cache_key"):
        own = [encoder.cache_key()]
    else:
        # This comes first, so that weights which load on first use are there to be hashed.
        output = branch.embed(made_up_samples(branch.stream, sample_shape, 2))
        own = [output, *_describe(encoder, {})]
    return digest(branch.source, *own, *_describe(type(encoder), {}))


def head_key(branch: Branch) -> str:
    """Changes whenever the head that the branch makes could."""
    if not any(hasattr(branch.encoder, name) for name in ("make_head", "make_front", "usual_head")):
        return "probe"
    if type(branch.encoder).__module__.startswith("sportsrec_"):
        # Its code is hashed with the package, and it may hold a large model.
        return digest({k: x for k, x in vars(branch.encoder).items() if isinstance(x, str | int)})
    return digest(*_describe(branch.encoder, {}))


@cache
def code_key() -> str:
    """Changes whenever our own code for clips, encoders and heads does."""
    folders = Path(__file__).parent, Path(sportsrec_env.data.__file__).parent
    code = (file.read_bytes() for folder in folders for file in sorted(folder.rglob("*.py")))
    return digest(version("sportsrec"), *code)


def is_ours(module: "nn.Module") -> bool:
    """Whether it is made of our own and torch's modules alone."""
    packages = "sportsrec_", "torch.", "torch_geometric."
    return all(type(part).__module__.startswith(packages) for part in module.modules())


def estimator_key(estimator: Any) -> str:
    """Changes whenever the poses that an estimator gives could."""
    own = [estimator.cache_key()] if hasattr(estimator, "cache_key") else _describe(estimator, {})
    return digest(*own, *_describe(type(estimator), {}))


def _describe(value: Any, seen: dict[int, Any]) -> Iterator[Any]:
    """Everything that can be reached from `value`: numbers, weights and the user's own code."""
    if value is None or isinstance(value, bool | int | float | complex | str | np.generic | Path):
        yield repr(value)
        return
    if id(value) in seen:
        return
    seen[id(value)] = value
    if isinstance(value, bytes) or (isinstance(value, np.ndarray) and value.dtype != object):
        yield value
    elif hasattr(type(value), "detach") and hasattr(type(value), "numpy"):
        yield value.detach().cpu().double().numpy()
    else:
        for part in _parts(value):
            yield from _describe(part, seen)


def _parts(value: Any) -> list[Any]:
    if isinstance(value, Mapping):
        return [part for item in value.items() for part in item]
    if isinstance(value, list | tuple | np.ndarray):
        return list(value)
    if isinstance(value, set | frozenset):
        return sorted(map(repr, value))
    if isinstance(value, MethodType):
        return [value.__func__, value.__self__]
    if isinstance(value, CodeType):
        return [value.co_code, value.co_consts, value.co_names]
    if isinstance(value, type | FunctionType | ModuleType):
        return _code_parts(value) if _is_users(value) else [value.__name__]
    return [type(value), getattr(value, "__dict__", None), getattr(value, "__wrapped__", None)]


def _code_parts(code: type | FunctionType | ModuleType) -> list[Any]:
    """Source where there is a file, and bytecode too, because a notebook has none."""
    parts: list[Any] = []
    with suppress(OSError, TypeError):
        parts.append(inspect.getsource(code))
    if isinstance(code, FunctionType):
        used = inspect.getclosurevars(code)
        return [*parts, code.__code__, code.__defaults__, used.nonlocals, used.globals]
    members = {name: member for name, member in vars(code).items() if not name.startswith("__")}
    return [*parts, members, vars(code).get("__init__"), getattr(code, "__bases__", ())]


def _is_users(code: type | FunctionType | ModuleType) -> bool:
    """Libraries are known by name. Our own packages are hashed whole where that matters."""
    name = code.__name__ if isinstance(code, ModuleType) else str(code.__module__)
    if name.startswith("sportsrec_") or name.partition(".")[0] in sys.stdlib_module_names:
        return False
    file = getattr(sys.modules.get(name), "__file__", None)
    return name == "__main__" or not file or _LIBRARY_FOLDERS.isdisjoint(Path(file).parts)
