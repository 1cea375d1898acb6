"""A stream's events as JSON, CSV or WebVTT. Each is written as it comes, and none is kept."""

import csv
import html
import json
from collections.abc import Callable, Iterable
from dataclasses import asdict
from pathlib import Path
from typing import TextIO

from sportsrec_agents import Detection
from sportsrec_benchmarks.leaderboard.text import csv_cell
from sportsrec_benchmarks.terminal import printable
from sportsrec_env.errors import look_up

_SECONDS_SHOWN = 1.5

Writer = Callable[[Iterable[Detection], TextIO], None]


def write_text(events: Iterable[Detection], file: TextIO) -> None:
    for event in events:
        print(
            f"{_clock(event.seconds)}  {printable(event.label)} ({event.confidence:.0%} sure)",
            file=file,
        )


def write_json(events: Iterable[Detection], file: TextIO) -> None:
    file.write('{"events": [')
    for index, event in enumerate(events):
        file.write(f"{',' if index else ''}\n {json.dumps(asdict(event))}")
    file.write("\n]}\n")


def write_csv(events: Iterable[Detection], file: TextIO) -> None:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(["seconds", "label", "confidence"])
    writer.writerows(map(csv_cell, asdict(event).values()) for event in events)


def write_webvtt(events: Iterable[Detection], file: TextIO) -> None:
    file.write("WEBVTT\n")
    for event in events:
        ends = _clock(event.seconds), _clock(event.seconds + _SECONDS_SHOWN)
        file.write(f"\n{' --> '.join(ends)}\n{html.escape(printable(event.label), quote=False)}\n")


def writer_for(path: Path) -> Writer:
    writers = {".json": write_json, ".csv": write_csv, ".vtt": write_webvtt}
    return look_up(f"kind of file for events, {path}:", path.suffix.lower(), writers)


def _clock(seconds: float) -> str:
    minutes, milliseconds = divmod(round(1000 * seconds), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
