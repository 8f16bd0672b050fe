"""The compound operations on ordinary files, one call each. For many, use `omniflash.open()`."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from omniflash.drive import opening as drive

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


def on_ordinary_files(
    method: Callable[Concatenate[drive.Drive, Parameters], Result],
) -> Callable[Parameters, Result]:
    @wraps(method, assigned=("__name__", "__doc__"))
    def call(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Result:
        settings: Any = {
            name: keywords.pop(name) for name in drive.Settings.__annotations__ if name in keywords
        }
        with drive.open(**settings) as files:
            return method(files, *arguments, **keywords)

    return call


grep = on_ordinary_files(drive.Drive.grep)
crc = on_ordinary_files(drive.Drive.crc)
compress = on_ordinary_files(drive.Drive.compress)
decompress = on_ordinary_files(drive.Drive.decompress)
knn = on_ordinary_files(drive.Drive.knn)
index = on_ordinary_files(drive.Drive.index)
append_rows = on_ordinary_files(drive.Drive.append_rows)
run_kernel = on_ordinary_files(drive.Drive.run_kernel)
