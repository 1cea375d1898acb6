"""`coach`."""

import json
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from sportsrec_agents.coaching import Coach, read_athlete, report
from sportsrec_agents.coaching.reading import day_of, reference_files
from sportsrec_agents.coaching.review import Measured
from sportsrec_benchmarks.cli.options import given
from sportsrec_benchmarks.terminal import printable
from sportsrec_env.errors import SportsRecError, collect
from sportsrec_env.readers.media import clip_name
from sportsrec_env.storage import atomically, check_absent

T = TypeVar("T")


def coach(arguments: Namespace) -> None:
    clips, page = arguments.clips, arguments.out
    if page and page.suffix.lower() not in (".html", ".htm"):
        page = page / "report.html"
    references = reference_files(arguments.reference)
    if page:
        _check_report(page, [*clips, *references], arguments.overwrite)
    days = dict(zip(clips, collect(day_of, clips), strict=True)) if len(clips) > 1 else {}
    options = given(arguments, ("fps", "layout", "pose_model"))

    def measured(path: Path) -> Measured:
        poses = read_athlete(path, **options)
        return _about(path, lambda: Measured(poses))

    # A clip is not its own reference.
    own = {path.resolve() for path in clips}
    good = [path for path in references if path.resolve() not in own]
    judge = Coach(collect(measured, good))

    def reviewed(path: Path) -> report.Entry:
        clip = measured(path)
        return report.Entry(path.name, days.get(path), _about(path, lambda: judge.review(clip)))

    entries = collect(reviewed, sorted(days, key=days.__getitem__) or clips)
    content = json.dumps(report.to_json(entries))
    if page:
        for path, text in (
            (page, report.to_html(judge, entries)),
            (page.with_suffix(".json"), content),
        ):
            with atomically(path) as draft:
                draft.write_text(text + "\n", encoding="utf-8", errors="replace")
    print(content if arguments.json else _in_words(entries, page))


def _check_report(page: Path, clips: list[Path], overwrite: bool) -> None:
    """JSON under a clip's name would replace its pose file, or be read as one from then on."""
    for clip in clips:
        if clip_name(clip) == page.stem and clip.parent.resolve() == page.parent.resolve():
            raise SportsRecError(
                f"{page}: the JSON beside it would be taken for the poses of {clip.name}. "
                "Give --out another name."
            )
    for path in (page, page.with_suffix(".json")):
        check_absent(path, overwrite)


def _about(path: Path, work: Callable[[], T]) -> T:
    try:
        return work()
    except SportsRecError as error:
        raise SportsRecError(f"{path}: {error}") from error


def _in_words(entries: list[report.Entry], page: Path | None) -> str:
    lines = []
    for name, _, review in entries:
        count, rate = review.movement.count, review.per_minute
        rhythm = f", {count} repetition{'s' * (count > 1)} at {rate:.0f} a minute" if rate else ""
        lines.append(f"{printable(name)}{rhythm}:")
        lines += [f"  {each.text}" for each in review.corrections] or ["  good form, no correction"]
    return "\n".join([*lines, *([f"The report is {page}"] if page else [])])
