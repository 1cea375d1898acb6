"""SportsRec: name a sports action as it unfolds, or wait.

Importing this package registers its environments with Gymnasium.
"""

import gymnasium

from sportsrec_env.ids import COACH, RECOGNISE, SENSE, STREAM

_ENTRY_POINTS = {
    RECOGNISE: ("envs.single:SportsRecEnv", "envs.vector:SportsRecVectorEnv"),
    SENSE: ("envs.sense:SportsRecSenseEnv", "envs.sense:SportsRecSenseVectorEnv"),
    STREAM: ("envs.stream:SportsRecStreamEnv", "envs.stream:SportsRecStreamVectorEnv"),
    COACH: ("coaching.env:SportsCoachEnv", "coaching.env:SportsCoachVectorEnv"),
}

for _id, (_single, _vector) in _ENTRY_POINTS.items():
    # The environments check their own call order and actions, at a fraction of the wrappers' cost.
    gymnasium.register(
        _id,
        entry_point=f"{__name__}.{_single}",
        vector_entry_point=f"{__name__}.{_vector}",
        order_enforce=False,
        disable_env_checker=True,
    )
