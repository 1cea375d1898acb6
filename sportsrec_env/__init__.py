"""SportsRec: name a sports action as it unfolds, or wait.

Importing this package registers `SportsRec-v0` with Gymnasium.
"""

import gymnasium

# The environment checks its own call order and actions, at a fraction of the wrappers' cost.
gymnasium.register(
    "SportsRec-v0",
    entry_point="sportsrec_env.envs.single:SportsRecEnv",
    vector_entry_point="sportsrec_env.envs.vector:SportsRecVectorEnv",
    order_enforce=False,
    disable_env_checker=True,
)
