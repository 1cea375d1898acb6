"""`study`."""

import json
from argparse import Namespace
from pkgutil import resolve_name

from sportsrec_benchmarks.studies import STUDIES
from sportsrec_benchmarks.tasks import locate
from sportsrec_benchmarks.terminal import print_table
from sportsrec_env.errors import SportsRecError


def study(arguments: Namespace) -> None:
    function, usual = STUDIES[arguments.name]
    if arguments.dataset and not usual:
        raise SportsRecError(
            f"The study {arguments.name} makes its own data. Leave out the dataset."
        )
    folder = locate(str(arguments.dataset or usual)) if usual else None
    rows = resolve_name(f"sportsrec_benchmarks.studies.{function}")(folder, arguments.seeds)
    if arguments.json:
        print(json.dumps(rows))
    else:
        cells = [[f"{x:.3f}" if isinstance(x, float) else x for x in row.values()] for row in rows]
        print_table(arguments.name, [list(rows[0]), *cells])
