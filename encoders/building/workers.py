"""Doing jobs here, or on a Ray cluster. The work is the same function either way."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir, nullcontext
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from pickle import PicklingError
from typing import Any, TypeVar

from sportsrec_env.errors import SportsRecError

J = TypeVar("J")
R = TypeVar("R")

_IN_FLIGHT_A_CPU = 2
_END: Any = object()


def ahead(items: Iterable[R]) -> Iterator[R]:
    """The same items, each made on another thread while the one before is in use."""
    iterator = iter(items)
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, iterator, _END)
        while (item := coming.result()) is not _END:
            coming = thread.submit(next, iterator, _END)
            yield item


def spread(
    work: Callable[[Sequence[J]], Iterable[R]],
    jobs: Sequence[J],
    ray: str | None,
    shard: int = 1,
    device: str = "cpu",
) -> Iterator[tuple[J, R]]:
    """Each job with its result, as they are finished. `work` gives one for each job of a list.

    `ray` is a cluster's address, `local` to start one, or None to work in this process. Ray runs a
    shard of jobs again if its worker dies. On a GPU, each shard starts a new process.
    """
    if ray is None:
        yield from zip(jobs, work(jobs), strict=True)
        return
    gpu = device.startswith("cuda")
    if gpu and device not in ("cuda", "cuda:0"):
        raise SportsRecError(f"Ray chooses each worker's GPU. Give --device cuda, not {device}.")
    cluster = _connect(ray)
    if gpu and not cluster.cluster_resources().get("GPU"):
        raise SportsRecError(f"The Ray cluster at {ray} has no GPU. Give --device cpu.")
    try:
        shared = cluster.put(work)
    except (TypeError, PicklingError) as error:
        raise SportsRecError(
            f"The work cannot be sent to Ray's workers ({_summary(error.__cause__ or error)}). "
            "Your own classes must be picklable: leave such parts out in `__getstate__`."
        ) from error
    remote = cluster.remote(num_gpus=int(gpu), max_retries=5)(_work_off)
    shards = (jobs[start : start + shard] for start in range(0, len(jobs), shard))
    room = _IN_FLIGHT_A_CPU * max(int(cluster.cluster_resources().get("CPU", 1)), 1)
    running: dict[Any, Sequence[J]] = {}
    try:
        while running := running | {
            remote.remote(shared, s, Path.cwd()): s for s in islice(shards, room - len(running))
        }:
            (done,), _ = cluster.wait(list(running))
            yield from zip(running.pop(done), cluster.get(done), strict=True)
    except cluster.exceptions.RayError as error:
        cause = getattr(error, "cause", None) or error
        if isinstance(cause, SportsRecError):
            raise cause from None
        raise SportsRecError(f"A Ray worker failed ({_summary(cause)}).") from error
    finally:
        for unwanted in running if cluster.is_initialized() else ():
            # A gentle cancel is an interrupt, which jobs started in the background ignore.
            cluster.cancel(unwanted, force=True)


def _work_off(work: Callable[[Sequence[J]], Iterable[R]], jobs: Sequence[J], cwd: Path) -> list[R]:
    """Paths may be relative to the driver's folder, and a worker starts in that of `ray start`."""
    with chdir(cwd) if cwd.is_dir() else nullcontext():
        return list(work(jobs))


def _summary(error: BaseException) -> str:
    return ": ".join([type(error).__name__, *str(error).strip().splitlines()[:1]])


def _connect(address: str) -> Any:
    if not find_spec("ray"):
        raise SportsRecError('A cluster needs the extra `ray`: pip install ".[ray]".')
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    import ray

    if not ray.is_initialized():
        own: dict[str, Any] = {"include_dashboard": False, "_node_ip_address": "127.0.0.1"}
        try:
            ray.init(address, logging_level=logging.ERROR, **(own if address == "local" else {}))
        except (ConnectionError, RuntimeError, ValueError) as error:
            raise SportsRecError(
                f"No Ray cluster answers at {address} ({_summary(error)}). Check the address, and "
                "that the cluster has the same versions of Ray and Python."
            ) from error
    return ray
