"""The evaluator: every test clip is played once, whoever the agent is."""

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from torch import nn

from sportsrec_agents import Run
from sportsrec_benchmarks.scoring.metrics import compute_scores
from sportsrec_benchmarks.scoring.records import Records
from sportsrec_benchmarks.scoring.result import RESULT, Result, claim_of
from sportsrec_encoders.cost import count_flops, median_milliseconds
from sportsrec_env.envs.game import Game
from sportsrec_env.errors import SportsRecError
from sportsrec_env.play import Player, Policy, play
from sportsrec_env.storage import write_record


def evaluate(policy: Policy, game: Game, *, num_envs: int = 1024) -> dict[str, Any]:
    """The scores of any object with Stable-Baselines3's `predict`, on `env.unwrapped.game`."""
    records = Records.of(game, play(game, policy, num_envs=num_envs))
    return compute_scores(records, game.horizon, game.wait_cost)


def write_result(run: Run, bank: str | PathLike[str] | None = None) -> Result:
    write_record(run.folder / RESULT, _play_test(run, bank))
    return Result.read(run.folder / RESULT)


def reproduce(
    run: Run, claimed: Path | None = None, bank: str | PathLike[str] | None = None
) -> Result:
    """Play a saved run again, and mark its result, or `claimed`, as reproduced if they agree."""
    if claimed is None and not (run.folder / RESULT).exists():
        result = write_result(run, bank)
    else:
        result = Result.read(claimed or run.folder / RESULT)
        again = _play_test(run, bank)
        if claim_of(again) != result.claim:
            raise SportsRecError(
                f"{result.path}: is not what {run.folder} gives. It states a return of "
                f"{result.scores['return']:.4f}, and the run gets {again['test']['return']:.4f}; "
                "their settings or their clips' records differ."
            )
    result.mark_reproduced()
    return result


def _play_test(run: Run, bank: str | PathLike[str] | None) -> dict[str, Any]:
    game = run.game("test", bank)
    records = Records.of(game, play(game, run.agent))
    return {
        # A result is made to be shared, and paths are private.
        **{key: value for key, value in run.record.items() if key != "bank_path"},
        "agent_cost": _agent_cost(run.agent, game),
        "test": compute_scores(records, game.horizon, game.wait_cost),
        "records": records.to_json(),
    }


def _agent_cost(agent: Any, game: Game) -> dict[str, float | None]:
    """Of choosing one action. Parameters and FLOPs are known only of an agent in torch."""
    player, mask = Player(agent), np.ones((1, game.wait_action + 1), bool)

    def act() -> None:
        player.act(game.observations[:1].copy(), mask)

    module = agent if isinstance(agent, nn.Module) else getattr(agent, "policy", None)
    if not isinstance(module, nn.Module):
        return {"parameters": None, "flops": None, "latency_ms": median_milliseconds(act, 50)}
    weights = [x for name, x in module.named_parameters() if "_target." not in name]
    return {
        "parameters": sum(x.numel() for x in weights),
        "flops": count_flops(act),
        "latency_ms": median_milliseconds(act, 50),
    }
