"""Users' own classes, named as `module:Class`. Only names that a caller gives are imported."""

from pkgutil import resolve_name
from typing import Any

from sportsrec_env.errors import SportsRecError


def is_reference(name: str) -> bool:
    return ":" in name


def reference_to(instance: object) -> str:
    return f"{type(instance).__module__}:{type(instance).__qualname__}"


def instantiate(reference: str, kind: str, method: str) -> Any:
    """Call what `reference` names, with no arguments, and check that the result has `method`."""
    try:
        instance = resolve_name(reference)()
    except Exception as error:
        raise SportsRecError(
            f"The {kind} {reference!r} could not be made ({type(error).__name__}: {error}). "
            "Name an importable class that needs no arguments."
        ) from error
    return require_method(instance, kind, method)


def require_method(instance: Any, kind: str, method: str) -> Any:
    if isinstance(instance, type):
        raise SportsRecError(f"The {kind} must be an object: write {instance.__name__}().")
    if not callable(getattr(instance, method, None)):
        raise SportsRecError(f"The {kind} {reference_to(instance)} has no `{method}` method.")
    return instance
