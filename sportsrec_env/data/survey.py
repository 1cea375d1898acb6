"""Reading a whole dataset once, to find all that is wrong with it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from sportsrec_env.data.clip import Clip
from sportsrec_env.data.dataset import Dataset
from sportsrec_env.data.poses import PoseStream
from sportsrec_env.data.splitting import with_splits
from sportsrec_env.data.video import VideoStream
from sportsrec_env.errors import SportsRecError, collect
from sportsrec_env.progress import tracked


@dataclass(frozen=True)
class Survey:
    """`dataset` has the readable clips, with splits if they can be drawn. `seconds` is by id."""

    dataset: Dataset
    seconds: dict[str, float]
    problems: list[str]


def survey(dataset: Dataset, check_training: Callable[[Dataset], list[str]]) -> Survey:
    """`check_training` gets the split dataset, and raises or returns notes."""
    seconds, problems, empty = {}, list(dataset.problems), []
    for clip in tracked(dataset.clips, "Reading"):
        try:
            seconds[clip.id] = _length(clip)
        except SportsRecError as error:
            problems += error.problems
            continue
        if (
            isinstance(pose := clip.streams.get("pose"), PoseStream)
            and not pose.poses().valid.any()
        ):
            empty.append(clip.id)
    notes = [f"Nobody is in the poses of: {', '.join(empty)}."] if empty else []
    dataset = replace(dataset, clips=[clip for clip in dataset.clips if clip.id in seconds])
    try:
        if dataset.clips:
            dataset = with_splits(dataset)
            notes += check_training(dataset)
    except SportsRecError as error:
        problems += error.problems
    return Survey(replace(dataset, notes=[*dataset.notes, *notes]), seconds, problems)


def _length(clip: Clip) -> float:
    def read(name: str) -> float:
        stream = clip.streams[name]
        for sample in stream:
            # A video's frames are decoded as they come. Other samples wait until they are loaded.
            if not isinstance(stream, VideoStream):
                sample.load()
        return float(sample.time)

    return max(collect(read, clip.streams))
