"""Open a folder as a dataset."""

from dataclasses import replace
from os import PathLike
from pathlib import Path

from sportsrec_env.data import Dataset, Layout
from sportsrec_env.errors import SportsRecError, look_up, raise_together
from sportsrec_env.readers import (
    clip_list,
    finegym,
    folders,
    hmdb51,
    jhmdb,
    kinetics,
    msr_action3d,
    penn_action,
    pyskl,
    sports_1m,
    swimming,
    ucf,
    utd_mhad,
    utkinect,
    video_badminton,
)
from sportsrec_env.readers.reader import Reader, ReadOptions

# Tried in this order: a user's own list first, and a folder per class last.
READERS: dict[str, Reader] = {
    "csv": clip_list.READER,
    "jhmdb": jhmdb.READER,
    "utd-mhad": utd_mhad.READER,
    "penn-action": penn_action.READER,
    "msr-action3d": msr_action3d.READER,
    "utkinect": utkinect.READER,
    "swimming": swimming.READER,
    "ucf101": ucf.UCF101,
    "ucf11": ucf.UCF11,
    "hmdb51": hmdb51.READER,
    "finegym": finegym.READER,
    "sports-1m": sports_1m.READER,
    "kinetics": kinetics.READER,
    "videobadminton": video_badminton.READER,
    "pyskl": pyskl.READER,
    "folders": folders.READER,
}


def open_dataset(
    path: str | PathLike[str],
    *,
    format: str | None = None,
    protocol: str | int | None = None,
    fps: float | None = None,
    layout: str | Layout | None = None,
) -> Dataset:
    """List a dataset's clips, without loading them. `format` is recognised unless given."""
    root = Path(path).expanduser()
    if not root.exists():
        raise SportsRecError(f"{root}: no such folder. Give the folder that holds the dataset.")
    format = format or _recognise(root)
    reader = look_up("format", format, READERS)
    if protocol is not None and reader.protocols == ():
        raise SportsRecError(f"{root}: the {format} format has no protocols. Leave it out.")
    if reader.protocols:
        known = {name.lower(): name for name in reader.protocols}
        protocol = look_up("protocol", str(protocol or reader.protocols[0]).lower(), known)
    options = ReadOptions.checked(protocol, fps, layout)
    dataset = reader.read(root, options)
    if not dataset.clips:
        raise_together(dataset.problems)
        raise SportsRecError(f"{root}: holds no clips in the {format} format. Check the folder.")
    source = {"path": str(root.resolve()), "format": format, **vars(options)}
    source["layout"] = options.layout and ",".join(options.layout.joints)
    return replace(dataset, protocol=dataset.protocol or options.protocol, source=source)


def _recognise(root: Path) -> str:
    for name, reader in READERS.items():
        if reader.recognises(root):
            return name
    raise SportsRecError(
        f"{root}: not a dataset layout that SportsRec knows. Use a folder per class or a "
        f"clips.csv, or name a format: {', '.join(READERS)}."
    )
