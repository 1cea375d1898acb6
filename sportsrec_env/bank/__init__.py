"""A bank holds what the encoders made of every step of every clip, ready to be replayed."""

from sportsrec_env.bank.bank import (
    BUILTIN_BANK,
    BUILTIN_BANKS,
    SPLITS,
    Bank,
    write_clock,
)
from sportsrec_env.bank.writer import BankWriter

__all__ = [
    "BUILTIN_BANK",
    "BUILTIN_BANKS",
    "SPLITS",
    "Bank",
    "BankWriter",
    "write_clock",
]
