"""The evaluator: every test clip is played once, whoever the agent is."""

from os import PathLike
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from torch import nn

from sportsrec_agents import Run
from sportsrec_agents.run import describe
from sportsrec_benchmarks.scoring.result import RESULT, SHEETS, Result, claim_of
from sportsrec_encoders.cost import count_flops, median_milliseconds
from sportsrec_env.envs.family import BaseGame
from sportsrec_env.errors import SportsRecError
from sportsrec_env.play import Player, Policy, play
from sportsrec_env.storage import write_record


def evaluate(policy: Policy, game: BaseGame, *, num_envs: int = 1024) -> dict[str, Any]:
    """The scores of any object with Stable-Baselines3's `predict`, on `env.unwrapped.game`."""
    records = SHEETS[game.env_id].of(game, play(game, policy, num_envs=num_envs))
    return records.scores(describe(game, "", 0, None)["settings"])


def write_result(run: Run, game: BaseGame | None = None) -> Result:
    """`game` is any split of the run's own, if that is at hand."""
    write_record(
        run.folder / RESULT, _play_test(run, game.on("test") if game else run.game("test"))
    )
    return Result.read(run.folder / RESULT)


def reproduce(
    run: Run, claimed: Path | None = None, bank: str | PathLike[str] | None = None
) -> Result:
    """Play a saved run again, and mark its result, or `claimed`, as reproduced if they agree."""
    game = run.game("test", bank)
    if claimed is None and not (run.folder / RESULT).exists():
        result = write_result(run, game)
    else:
        result = Result.read(claimed or run.folder / RESULT)
        again = _play_test(run, game)
        if claim_of(again) != result.claim:
            raise SportsRecError(
                f"{result.path}: is not what {run.folder} gives. It states a return of "
                f"{result.scores['return']:.4f}, and the run gets {again['test']['return']:.4f}; "
                "their settings or their clips' records differ."
            )
    result.mark_reproduced()
    return result


def _play_test(run: Run, game: BaseGame) -> dict[str, Any]:
    records = SHEETS[game.env_id].of(game, play(game, run.agent))
    return {
        # A result is made to be shared, and paths are private.
        **{key: value for key, value in run.record.items() if key != "bank_path"},
        "agent_cost": _agent_cost(run.agent, game),
        "test": records.scores(run.record["settings"]),
        "records": records.to_json(),
    }


def _agent_cost(agent: Any, game: BaseGame) -> dict[str, float | None]:
    """Of choosing one action. Parameters and FLOPs are known only of an agent in torch."""
    player, mask = Player(agent), np.ones((1, game.wait_action + game.waits), bool)
    observation = gymnasium.make(game.env_id, **game.arguments).reset(options={"clip": 0})[0]

    def act() -> None:
        player.act(observation[None].copy(), mask)

    module = agent if isinstance(agent, nn.Module) else getattr(agent, "policy", None)
    if not isinstance(module, nn.Module):
        return {"parameters": None, "flops": None, "latency_ms": median_milliseconds(act, 50)}
    weights = [x for name, x in module.named_parameters() if "_target." not in name]
    return {
        "parameters": sum(x.numel() for x in weights),
        "flops": count_flops(act),
        "latency_ms": median_milliseconds(act, 50),
    }
