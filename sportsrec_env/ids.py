"""The ids of the environments."""

from sportsrec_env.errors import look_up

RECOGNISE = "SportsRec-v0"
SENSE = "SportsRecSense-v0"
STREAM = "SportsRecStream-v0"
COACH = "SportsCoach-v0"

SHORT_NAMES = {"recognise": RECOGNISE, "sense": SENSE, "stream": STREAM, "coach": COACH}


def env_id(name: str) -> str:
    """The id, from itself or from its short name."""
    return name if name in SHORT_NAMES.values() else look_up("environment", name, SHORT_NAMES)
