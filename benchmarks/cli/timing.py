"""`speed`."""

import json
import platform
from argparse import Namespace
from dataclasses import asdict
from pkgutil import resolve_name

import torch

from sportsrec_benchmarks.speed import SUITE
from sportsrec_benchmarks.speed.race import Trial
from sportsrec_benchmarks.terminal import print_table
from sportsrec_encoders.hardware import pick_device, pick_dtype
from sportsrec_env.progress import tracked


def speed(arguments: Namespace) -> None:
    device = pick_device(arguments.device)
    trial = Trial(0.05 if arguments.quick else 1, device)
    comparisons = {
        name: resolve_name(f"sportsrec_benchmarks.speed.{SUITE[name]}")(trial)
        for name in tracked(arguments.only, "Timing")
    }
    hardware = {
        "machine": platform.machine(),
        "device": torch.cuda.get_device_name(device) if device.type == "cuda" else device.type,
        "threads": torch.get_num_threads(),
        "bf16": pick_dtype(device) == torch.bfloat16,
    }
    if arguments.json:
        rows = {name: asdict(each) | {"ratio": each.ratio} for name, each in comparisons.items()}
        print(json.dumps({"hardware": hardware, **rows}))
        return
    cells = [
        (
            c.what,
            _speed(c.ours, c.unit),
            c.peer,
            _speed(c.theirs, c.unit),
            f"{c.ratio:.1f}×",
            c.note,
        )
        for c in comparisons.values()
    ]
    title = ", ".join(f"{key}: {value}" for key, value in hardware.items())
    print_table(title, [("What", "SportsRec", "Beside", "Peer", "Ratio", ""), *cells])


def _speed(rate: float, unit: str) -> str:
    return f"{1 / rate:.1f} s" if unit == "runs" else f"{rate:,.{int(rate < 100)}f} {unit}/s"
