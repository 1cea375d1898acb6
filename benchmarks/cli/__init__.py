"""The `sportsrec` command. It imports no more than the command at hand needs."""

import io
import logging
import sys
from collections.abc import Sequence
from pathlib import Path
from pkgutil import resolve_name

from sportsrec_benchmarks.cli.arguments import make_parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = make_parser().parse_args(argv)

    from sportsrec_env.errors import SportsRecError
    from sportsrec_env.progress import log
    from sportsrec_env.storage import cache_folder

    # For `module:Class`. Last, so that a user's file cannot shadow a library.
    sys.path.append(str(Path.cwd()))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a class's name may not fit the terminal
    notes = logging.StreamHandler()
    log.addHandler(notes)
    log.setLevel(logging.INFO)
    try:
        resolve_name(f"{__name__}.{arguments.handler}")(arguments)
    except SportsRecError as error:
        return _fail(str(error))
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}." if error.filename else f"{error}."
        in_cache = str(error.filename).startswith(str(cache_folder()))
        return _fail(cause + " Set SPORTSREC_CACHE to a folder with room to write." * in_cache)
    except KeyboardInterrupt:
        _fail("Interrupted. The same command goes on from what was finished.")
        return 130
    finally:
        log.removeHandler(notes)
    return 0


def _fail(message: str) -> int:
    from sportsrec_benchmarks.terminal import printable

    print("sportsrec:", "\n".join(map(printable, message.split("\n"))), file=sys.stderr)
    return 1
