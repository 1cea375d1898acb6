"""Finding a bank's clips again, to show them or to learn from their raw poses."""

from sportsrec_env.bank.bank import Bank
from sportsrec_env.data import Clip
from sportsrec_env.errors import SportsRecError
from sportsrec_env.readers import open_dataset
from sportsrec_env.sim import clips as sim


def clips_of(bank: Bank, frame_size: int = sim.FRAME_SIZE) -> list[Clip]:
    """The clip of each episode. Simulated ones have all their frames, at `frame_size`."""
    source = bank.record["dataset"]["source"]
    if "athletes" in source:
        dataset = sim.simulated_dataset(**source, frame_size=frame_size, picture_fps=sim.FPS)
    elif "path" in source:
        dataset = open_dataset(**source)
    else:
        raise SportsRecError(f"{bank.path}: was made from clips in memory, which it cannot reopen.")
    by_id = {clip.id: clip for clip in dataset.clips}
    ids = [name.decode() for name in bank.ids]
    for name in set(ids) - set(by_id):
        raise SportsRecError(f"{dataset.name} no longer has the clip {name} of {bank.path}.")
    return [by_id[name] for name in ids]
