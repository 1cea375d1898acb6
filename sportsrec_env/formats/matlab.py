"""MATLAB files, in which the older datasets are published."""

from pathlib import Path
from typing import Any

from scipy.io import loadmat

from sportsrec_env.data.limits import check_file_size
from sportsrec_env.errors import reading


def read_mat(path: Path, *keys: str) -> list[Any]:
    with reading(path, "a MATLAB file"):
        check_file_size(path)
        content = loadmat(str(path), variable_names=keys)
        return [content[key] for key in keys]
