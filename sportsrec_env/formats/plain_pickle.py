"""Reading pickled lists, dictionaries and numeric arrays, without running anything.

Not even NumPy's constructors are called: a pickle could have them treat its bytes as pointers.
"""

import pickle
from pathlib import Path
from typing import Any

import numpy as np

from sportsrec_env.data.limits import check_file_size
from sportsrec_env.errors import SportsRecError, reading


class _Type:
    def __init__(self, code: str, *_: Any) -> None:
        self.dtype = np.dtype(str(code))
        if self.dtype.kind not in "biuf":
            raise ValueError(f"it holds arrays of {self.dtype}, which are not numbers")

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.dtype = self.dtype.newbyteorder(state[1])


class _Array:
    """Stands in for an array, which `np.asarray` then makes of it."""

    def __init__(self, *_: Any) -> None:
        self._array = np.zeros(0)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        shape, kind, fortran, content = state[-4:]
        self._array = _from_buffer(content, kind, shape, "F" if fortran else "C")

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        return np.asarray(self._array, dtype)


def _from_buffer(content: bytes, kind: _Type, shape: tuple[int, ...], order: Any) -> np.ndarray:
    return np.frombuffer(bytes(memoryview(content)), kind.dtype).reshape(shape, order=order)


def _buffered_array(content: bytes, kind: _Type, shape: tuple[int, ...], order: str) -> _Array:
    array = _Array()
    array.__setstate__((shape, kind, order == "F", content))
    return array


_STAND_INS = {
    ("numpy", "dtype"): _Type,
    ("numpy", "ndarray"): _Array,
    ("numpy", "_reconstruct"): _Array,
    ("numpy", "_frombuffer"): _buffered_array,
    ("numpy", "scalar"): lambda kind, content: _from_buffer(content, kind, (), "C").item(),
    ("_codecs", "encode"): lambda text, _: text.encode("latin-1"),
    ("collections", "OrderedDict"): dict,
}


class _Unpickler(pickle.Unpickler):
    path: Path

    def find_class(self, module: str, name: str) -> Any:
        stand_in: Any = _STAND_INS.get((module.partition(".")[0], name))
        if stand_in is None:
            raise SportsRecError(
                f"{self.path}: would run {module}.{name}, and files never run code. It may hold "
                "only lists, dictionaries, text and numeric arrays."
            )
        # A new function each time, so that the file cannot alter the stand-in itself.
        return lambda *arguments: stand_in(*arguments)


def read_plain_pickle(path: Path) -> Any:
    with reading(path, "a pickle of plain data"), path.open("rb") as file:
        check_file_size(path)
        unpickler = _Unpickler(file)
        unpickler.path = path
        return unpickler.load()
