"""What every reader of vectors takes and gives."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from omniflash._core import InputError
from omniflash.base.unpacking import FREE_BYTES, MOST_EXPANSION

if TYPE_CHECKING:
    from omniflash.vectors.layout import Layout

Columns: TypeAlias = Sequence[int] | None
Role: TypeAlias = Literal["base", "queries", "labels", "filter", "rows"]

METRICS = ("l2", "ip", "cosine")  # in the order of KnnMetric
MAX_DIMENSION = 4096
BLOCK_BYTES = 8 << 20
OPTION_PREFIXES = {
    "base": "--",
    "queries": "--query-",
    "labels": "--label-",
    "filter": "--filter-",
    "rows": "--",
}
USUAL_ARRAYS = {
    "base": ("train", "base"),
    "queries": ("test", "queries", "query"),
    "rows": ("train", "base"),
    "labels": ("labels", "label"),
    "filter": ("filter", "mask"),
}


@dataclass(frozen=True)
class Reading:
    """How to read a file, where it does not say so itself."""

    role: Role = "base"
    columns: Columns = None  # counting from 0
    array: str | None = None  # of a file that holds several
    format: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    header: bool | None = None  # whether a first line that could be a vector or a header is one
    encoding: str | None = None

    def __post_init__(self) -> None:
        if self.columns is not None and (len(self.columns) == 0 or min(self.columns) < 0):
            raise InputError("the columns must be one or more numbers, counting from 0")
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise InputError(f"the delimiter is {self.delimiter!r}; give one character, such as ;")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"the decimal mark is {self.decimal!r}; give . or ,")

    @property
    def of_vectors(self) -> bool:
        return self.role in ("base", "queries", "rows")

    def option(self, name: str) -> str:
        """The command line's name for a field, for messages."""
        return OPTION_PREFIXES[self.role] + name


@dataclass(frozen=True)
class Lists:
    """Of an index, whose rows lie list after list, each after its id."""

    centroids: "Layout"
    rows: NDArray[np.uint32]  # in each list


@dataclass(frozen=True)
class Rows:
    dimension: int
    blocks: Callable[[], Iterator[NDArray[Any]]]  # a few megabytes each, from the first row
    layout: "Layout | None" = None  # if the rows lie in the file just as they are
    names: Sequence[str] = ()  # of the columns, in lower case
    words: list[str] | None = None  # one for each row that `blocks` has given
    metric: str | None = None  # that the file was made for
    lists: Lists | None = None


def check_array(
    name: str, shape: Sequence[int], dtype: np.dtype[Any], reading: Reading
) -> tuple[int, int]:
    """Return an array's rows and dimension. A flat array is one vector, or else a column."""
    shape = tuple(shape)
    if dtype.kind not in ("buifUS" if reading.role == "labels" else "buif") or not dtype.itemsize:
        wanted = "save labels as numbers or strings" if reading.role == "labels" else None
        raise InputError(f"{name}: holds {dtype} values; {wanted or 'they must be real numbers'}")
    if len(shape) not in (1, 2):
        raise InputError(f"{name}: has shape {shape}; reshape it to (rows, dimension)")
    if min(shape) <= 0:
        raise InputError(f"{name}: has shape {shape}, so it holds no vectors")
    if len(shape) == 2:
        return shape[0], shape[1]
    return (1, shape[0]) if reading.of_vectors else (shape[0], 1)


def check_columns(name: str, columns: Columns, width: int) -> None:
    if columns is not None and max(columns) >= width:
        raise InputError(f"{name}: has {width} columns, so there is no column {max(columns) + 1}")


def check_expansion(name: str, unpacked_bytes: int, stored_bytes: int) -> None:
    if unpacked_bytes > FREE_BYTES + MOST_EXPANSION * stored_bytes:
        raise InputError(
            f"{name}: unpacks to over {MOST_EXPANSION} times its size, which is the limit; "
            "if that is right, save it without compression"
        )


def picked(name: str, rows: Rows, columns: Columns) -> Rows:
    if columns is None:
        return rows
    check_columns(name, columns, rows.dimension)

    def blocks() -> Iterator[NDArray[Any]]:
        return (block[:, list(columns)] for block in rows.blocks())

    return replace(rows, dimension=len(columns), blocks=blocks, layout=None)


def choose_array(name: str, shapes: Mapping[str, Sequence[int]], reading: Reading) -> str:
    """The one that was asked for, the only one that fits, or the one with the usual name."""
    if reading.array is None:
        fitting = [key for key in shapes if len(shapes[key]) == (2 if reading.of_vectors else 1)]
        usual = [key for key in shapes if key.lower() in USUAL_ARRAYS[reading.role]]
        for found in (list(shapes), usual, fitting):
            if len(found) == 1:
                return found[0]
    elif reading.array in shapes:
        return reading.array
    if not shapes:
        raise InputError(f"{name}: holds no array")
    held = ", ".join(f"{key} {tuple(shape)}" for key, shape in list(shapes.items())[:12])
    lacks = "" if reading.array is None else f"has no array {reading.array!r}; it "
    cure = "save the mask alone" if reading.role == "filter" else None
    raise InputError(
        f"{name}: {lacks}holds {held}{', ...' * (len(shapes) > 12)}; "
        f"{cure or 'choose one with ' + reading.option('array')}"
    )


@contextmanager
def damage_named(name: str, kind: str, *errors: type[Exception]) -> Iterator[None]:
    """Turn a library's complaints into bad input. A failure of the system passes."""
    try:
        yield
    except errors as error:
        if isinstance(error, MemoryError) or getattr(error, "errno", None):
            raise
        raise InputError(f"{name}: damaged, cut short or not {kind} ({error})") from None


def report(message: str) -> None:
    warnings.warn(message, stacklevel=1)
