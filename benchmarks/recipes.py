"""The published methods, as choices of encoders, a fusion and an agent."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any

from sportsrec_encoders.building.adapting import Adaptation
from sportsrec_env.errors import SportsRecError, look_up


@dataclass(frozen=True)
class Recipe:
    """`encoders` has a spec for each stream. Those of the streams that a dataset has are used."""

    encoders: Mapping[str, str]
    fusion: str = "concat"
    agent: str = "actrans"
    augment: str | None = None

    def encoding(self, streams: Collection[str]) -> dict[str, Any]:
        """Arguments of `cached_bank`."""
        specs = [spec for stream, spec in self.encoders.items() if stream in streams]
        if not specs:
            raise SportsRecError(
                f"This recipe reads {' or '.join(self.encoders)}, and the clips have only "
                f"{', '.join(streams)}. Choose another."
            )
        augment = {"augment": self.augment} if self.augment and "rgb" in streams else {}
        return {"encoder": "+".join(specs), "fusion": self.fusion, **augment}


_SHRUNK = "shrinkage=true,time=gru,pretraining=temporal"

RECIPES = {
    "actrans": Recipe({"rgb": "swin", "pose": "stgcn"}, augment="crop,scale,flip,colour"),
    "clustering": Recipe(
        {"rgb": "resnet18~gru", "depth": "depth-views~dbn", "pose": "skeleton~dbn+key-poses"},
        fusion="adaptive",
    ),
    "fish-swarm": Recipe({"rgb": "trajectories~svm"}),
    "gmm-svm": Recipe({"rgb": "trajectories~svm,projection=none,local=1"}),
    "pso-bpnn": Recipe({"rgb": "trajectories~pso-bpnn"}),
    "multistream": Recipe(
        {
            "rgb": "resnet18~segments,shrinkage=true+resnet18@flow~segments,shrinkage=true",
            "depth": f"depth-views~attention,{_SHRUNK}",
            "pose": f"skeleton~attention,{_SHRUNK}",
        },
        fusion="learned",
    ),
    "cwtrans": Recipe({"rgb": "swin~tcn+text"}, agent="dqn"),
}


def get_recipe(name: str) -> Recipe:
    return look_up("recipe", name, RECIPES)


def recipe_of(settings: Mapping[str, Any]) -> str | None:
    """The recipe that gives a run's encoders on some choice of streams, if any does."""
    made = settings["encoder"], settings["fusion"], settings.get("adaptation", "")
    for name, recipe in RECIPES.items() if "env" not in settings else ():
        for count in range(len(recipe.encoders)):
            for given in map(recipe.encoding, combinations(recipe.encoders, count + 1)):
                adaptation = Adaptation(given.get("augment", "").split(","))
                if (given["encoder"], given["fusion"], adaptation.name) == made:
                    return name
    return None
