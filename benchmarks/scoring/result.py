"""`result.json`, and the receipts which say that a result has been reproduced."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from sportsrec_benchmarks.scoring.events import EventRecords
from sportsrec_benchmarks.scoring.lessons import LessonRecords
from sportsrec_benchmarks.scoring.records import Records, SenseRecords
from sportsrec_benchmarks.scoring.sheet import Sheet
from sportsrec_env.errors import SportsRecError, reading
from sportsrec_env.ids import COACH, RECOGNISE, SENSE, STREAM
from sportsrec_env.storage import digest, read_record

SHEETS: dict[str, type[Sheet]] = {
    RECOGNISE: Records,
    SENSE: SenseRecords,
    STREAM: EventRecords,
    COACH: LessonRecords,
}
RESULT = "result.json"
# Beside the results, and not in them, so that a submitted file cannot vouch for itself.
RECEIPTS = "reproduced.txt"

_TEXT, _COUNT, _NUMBER, _NONE = (str,), (int,), (int, float), (type(None),)
_FIELDS = {
    **dict.fromkeys(["bank_hash", "learns_from"], _TEXT),
    **dict.fromkeys(["seed", "env_steps"], _COUNT),
    "train_seconds": _NUMBER,
}
_SETTINGS = {
    **dict.fromkeys(["task", "test_clips", "encoder", "fusion", "agent"], _TEXT),
    **dict.fromkeys(["horizon", "encoder_seed", "embedding_dim"], _COUNT),
    **dict.fromkeys(["wait_cost", "step_seconds"], _NUMBER),
    "protocol": _TEXT + _NONE,
    "steps": _COUNT + _NONE,
    "evidence": (bool,),
}
_COST = dict.fromkeys(["parameters", "flops", "latency_ms"], _NUMBER + _NONE)


@dataclass(frozen=True, eq=False)
class Result:
    """`content` is the file's, with scores that were computed again from its `records`."""

    path: Path
    content: dict[str, Any]
    records: Any  # its environment's kind of `Sheet`

    @classmethod
    def read(cls, path: Path) -> "Result":
        """Refuses a result that disagrees with itself."""
        content = read_record(path, "a result")
        with reading(path, "a result"):
            settings = content["settings"]
            sheet = SHEETS[settings.get("env", RECOGNISE)]
            _check_types(content, _FIELDS)
            _check_types(settings, _SETTINGS | dict.fromkeys(sheet.COSTS, _NUMBER))
            _check_types(content["agent_cost"], _COST)
            _check_types(content["encoder_cost"], _COST)
            content["class_names"] = [str(name) for name in content["class_names"]]
            content["learning_curve"] = [(int(x), float(y)) for x, y in content["learning_curve"]]
            by_step = content["test"].get("accuracy_by_step", range(settings["horizon"]))
            costs = (settings[name] for name in ("wait_cost", *sheet.COSTS))
            if len(by_step) != settings["horizon"] or min(costs) < 0:
                raise ValueError("its horizon or its costs are not those of its scores")
            names = content["class_names"]
            records = sheet.from_json(content["records"], len(names), settings)
            if digest(records.truth(names)) != settings["test_clips"]:
                raise ValueError("its records are not of its task's test clips")
            scores = records.scores(settings)
            for name, score in scores.items():
                stated = content["test"][name]
                if stated != score and not np.allclose(stated, score, 0, 2e-6):
                    values = (
                        f" is {stated}, and its records give {score}"
                        if not isinstance(score, list)
                        else " is not what its records give"
                    )
                    raise SportsRecError(f"{path}: disagrees with itself: `{name}`{values}.")
        return cls(path, content | {"test": scores}, records)

    @property
    def settings(self) -> dict[str, Any]:
        return self.content["settings"]

    @property
    def env(self) -> str:
        return self.settings.get("env", RECOGNISE)

    @property
    def scores(self) -> dict[str, Any]:
        return self.content["test"]

    @cached_property
    def claim(self) -> str:
        return claim_of(self.content)

    @property
    def is_reproduced(self) -> bool:
        receipts = self.path.with_name(RECEIPTS)
        return receipts.is_file() and self.claim.encode() in receipts.read_bytes().split()

    def mark_reproduced(self) -> None:
        with self.path.with_name(RECEIPTS).open("a", encoding="ascii") as receipts:
            receipts.write("" if self.is_reproduced else f"{self.claim}\n")


def claim_of(content: dict[str, Any]) -> str:
    """A hash of all that `sportsrec evaluate` can check."""
    keys = "settings", "seed", "bank_hash", "class_names", "learns_from", "env_steps", "records"
    return digest(json.dumps({key: content[key] for key in keys}, sort_keys=True))


def _check_types(values: dict[str, Any], types: dict[str, Any]) -> None:
    for key, allowed in types.items():
        value = values[key]
        if type(value) not in allowed or (isinstance(value, float) and not np.isfinite(value)):
            raise ValueError(f"`{key}` cannot be {value!r}")
