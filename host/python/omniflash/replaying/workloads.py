"""What a replay runs: a trace, or a job file."""

import os
from collections.abc import Callable
from typing import Any, TypeAlias

from omniflash._core import InputError
from omniflash.base.atomic import Place
from omniflash.replaying.fio import JobFile, looks_like_job_file, read_job_file
from omniflash.traces import Trace, named_trace

Workload: TypeAlias = Trace | JobFile
Source: TypeAlias = str | os.PathLike[str] | Workload

JOB_FORMAT = "job"


def open_workload(
    source: Source, seed: int = 0, progress: Callable[[float], None] | None = None, **reading: Any
) -> Workload:
    """`reading` has the options of `read_trace`. A job file shows in its content or its suffix."""
    if isinstance(source, Trace | JobFile):
        return source
    given = {option: value for option, value in reading.items() if value}
    form = given.pop("format", None)
    if form != JOB_FORMAT and (form or source == "-" or not looks_like_job_file(source)):
        return named_trace(source, seed, progress, **reading)
    if given:
        flag = next(iter(given)).replace("_", "-")
        raise InputError(f"--{flag} describes a trace, and this is a job file")
    return read_job_file(source)


def files_among(*names: object) -> list[Place]:
    paths = (name for name in names if isinstance(name, str | os.PathLike))
    return [os.path.abspath(path) for path in paths if os.path.isfile(path)]
