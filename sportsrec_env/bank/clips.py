"""Finding a bank's clips again, to show them or to learn from them anew."""

from typing import Any

from sportsrec_env.bank.bank import Bank
from sportsrec_env.data import Clip, Dataset
from sportsrec_env.data.joining import joined
from sportsrec_env.data.recordings import as_recordings
from sportsrec_env.errors import SportsRecError
from sportsrec_env.ids import STREAM
from sportsrec_env.readers import open_dataset
from sportsrec_env.sim import clips as sim
from sportsrec_env.sim import simulated_sessions


def dataset_of(bank: Bank, **pictures: Any) -> Dataset:
    """`pictures` are arguments of `simulated_dataset`, should it be that."""

    def reopened(source: dict[str, Any]) -> Dataset:
        if "athletes" in source:
            return sim.simulated_dataset(**source | pictures)
        if "sessions" in source:
            return simulated_sessions(**source)
        if "parts" in source:
            return joined(*map(reopened, source["parts"]))
        if "path" in source:
            return open_dataset(**source)
        raise SportsRecError(f"{bank.path}: was made from clips in memory, which it cannot reopen.")

    return reopened(bank.record["dataset"]["source"])


def clips_of(bank: Bank, frame_size: int = sim.FRAME_SIZE) -> list[Clip]:
    """The clip of each episode. Simulated ones have all their frames, at `frame_size`."""
    dataset = dataset_of(bank, frame_size=frame_size, picture_fps=sim.FPS)
    dataset = as_recordings(dataset) if bank.env_id == STREAM else dataset
    by_id = {clip.id: clip for clip in dataset.clips}
    ids = [name.decode() for name in bank.ids]
    for name in set(ids) - set(by_id):
        raise SportsRecError(f"{dataset.name} no longer has the clip {name} of {bank.path}.")
    return [by_id[name] for name in ids]
