"""Where things are kept, and how they are written: whole or not at all."""

import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from platformdirs import user_cache_path

from sportsrec_env.errors import SportsRecError, reading

FORMAT_VERSION = 1
_WORTH_REMEMBERING = 2**20


def cache_folder(*parts: str) -> Path:
    """A folder under `SPORTSREC_CACHE`, by default the platform's cache folder."""
    return Path(os.environ.get("SPORTSREC_CACHE") or user_cache_path("sportsrec"), *parts)


def digest(*parts: Any) -> str:
    """A short hash of arrays, bytes and JSON values."""
    hasher = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            hasher.update(f"{part.dtype}{part.shape}".encode())
            hasher.update(np.ascontiguousarray(part).reshape(-1).view(np.uint8).data)
        else:
            hasher.update(part if isinstance(part, bytes) else json.dumps(part).encode())
        hasher.update(b"\0")
    return hasher.hexdigest()[:32]


def file_digest(path: Path) -> str:
    """A hash of a file's content."""
    with reading(path, "a file"), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def shared_digest(path: Path) -> str:
    """`file_digest`, remembered for a large file, of which many clips may be cuts."""
    with reading(path, "a file"):
        status = path.stat()
    if status.st_size < _WORTH_REMEMBERING:
        return file_digest(path)
    return _digest_of_version(path.absolute(), status.st_size, status.st_ctime_ns)


@lru_cache(1024)
def _digest_of_version(path: Path, size: int, changed: int) -> str:
    return file_digest(path)


@contextmanager
def atomically(target: Path) -> Iterator[Path]:
    """Yield a path to make a file or folder at, which becomes `target` if all goes well."""
    with scratch_beside(target) as draft:
        yield draft
        draft.replace(target)


@contextmanager
def scratch_beside(target: Path) -> Iterator[Path]:
    """Yield a free path on the same disk, and clear away whatever is left there."""
    target = target.absolute()
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{_mark(target)}-{uuid.uuid4().hex[:8]}.partial{target.suffix}")
    try:
        yield draft
    finally:
        if draft.is_dir():
            shutil.rmtree(draft)
        draft.unlink(missing_ok=True)


def clear_drafts(target: Path) -> None:
    """Delete the folders that killed processes had begun for `target`. Hold its lock meanwhile."""
    for draft in target.parent.glob(f".{_mark(target)}-*.partial*"):
        shutil.rmtree(draft)


def _mark(target: Path) -> str:
    return digest(target.name)[:12]


def check_absent(path: Path, overwrite: bool) -> None:
    if path.exists() and not overwrite:
        raise SportsRecError(f"{path}: exists already. Choose another name, or --overwrite it.")


def check_free(target: Path, marker: str, overwrite: bool) -> None:
    """Refuse a folder that holds anything, unless asked to overwrite one of ours with `marker`."""
    if not target.exists() or (target.is_dir() and not any(target.iterdir())):
        return
    if not (target / marker).is_file():
        raise SportsRecError(f"{target}: exists and holds something else. Choose another name.")
    check_absent(target, overwrite)


def move_into_place(draft: Path, target: Path, marker: str, overwrite: bool) -> None:
    """Rename a finished folder. What it overwrites is deleted only once it stands."""
    check_free(target, marker, overwrite)
    if not target.exists():
        draft.rename(target)
        return
    replaced = target.rename(target.with_name(f"{target.name}.replaced-{uuid.uuid4().hex[:8]}"))
    draft.rename(target)
    shutil.rmtree(replaced)


def write_record(path: Path, record: Mapping[str, Any]) -> None:
    """Write JSON that carries the format version."""
    # A line for each key, so that a person can read the head of it and a diff stays short.
    lines = [
        f" {json.dumps(key)}: {json.dumps(value, allow_nan=False, separators=(',', ':'))}"
        for key, value in {"format": FORMAT_VERSION, **record}.items()
    ]
    text = "{\n" + ",\n".join(lines) + "\n}"
    with atomically(path) as draft:
        draft.write_text(text + "\n", encoding="utf-8")


def read_record(path: Path, kind: str) -> dict[str, Any]:
    """Read what `write_record` wrote. `kind` names it in errors, such as "a bank"."""
    with reading(path, kind):
        record: dict[str, Any] = json.loads(path.read_bytes())
        if (version := record.pop("format")) > FORMAT_VERSION:
            raise SportsRecError(
                f"{path}: has format {version}, and this SportsRec reads up to "
                f"{FORMAT_VERSION}. Upgrade SportsRec."
            )
    return record
