"""The rules of the game, written once for plain numbers, NumPy arrays and torch tensors."""

from typing import Any

DEFAULT_COST_OF_HORIZON = 0.5


def may_wait(row: Any, last_row: Any) -> Any:
    return row != last_row


def judge(
    action: Any, label: Any, row: Any, last_row: Any, wait_action: int, wait_cost: float
) -> tuple[Any, Any]:
    """The reward, and whether the episode goes on to the next row.

    The right label earns 1 and a wrong one 0. A wait costs `wait_cost`, except on the last step,
    where it ends the episode with 0.
    """
    goes_on = (action == wait_action) & may_wait(row, last_row)
    return (action == label) * 1.0 - goes_on * wait_cost, goes_on


def episode_return(right: Any, waits: Any, wait_cost: float) -> Any:
    """What the rewards of a whole episode add up to."""
    return right - waits * wait_cost
