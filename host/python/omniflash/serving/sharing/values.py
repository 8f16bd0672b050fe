"""What the compiled part gives and throws, as JSON and back. Nothing is ever unpickled."""

import os
from types import SimpleNamespace
from typing import Any

from omniflash import _core
from omniflash.serving.sharing.channel import contents, memory_file


class Record(SimpleNamespace):
    """Stands for one of the compiled part's results, and prints as it does."""

    def __repr__(self) -> str:
        fields = (
            f"{name}={value:#o}" if name == "mode" else f"{name}={value!r}"
            for name, value in vars(self).items()
            if name != "_type"
        )
        return f"{self._type}({', '.join(fields)})"


_FIELDS: dict[type, list[str]] = {}


def to_json(value: Any, files: list[int]) -> Any:
    """Byte arrays become memory files, which are appended to `files`."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list | tuple):
        return [to_json(each, files) for each in value]
    if isinstance(value, dict):
        return {"plain": value}
    if isinstance(value, bytearray):
        files.append(memory_file(value))
        return {"array": len(files) - 1}
    kind = type(value)
    if kind not in _FIELDS:
        properties = [name for name in dir(kind) if isinstance(getattr(kind, name), property)]
        _FIELDS[kind] = getattr(kind, "fields", properties)
    fields = {name: to_json(getattr(value, name), files) for name in _FIELDS[kind]}
    return {"_type": kind.__name__, **fields}


def from_json(value: Any, files: list[int]) -> Any:
    if isinstance(value, list):
        return [from_json(each, files) for each in value]
    if not isinstance(value, dict):
        return value
    if "_type" in value:
        return Record(**{name: from_json(each, files) for name, each in value.items()})
    if "plain" in value:
        return value["plain"]
    return bytearray(contents(files[value["array"]]))


def error_to_json(error: Exception) -> list[Any]:
    if isinstance(error, OSError):
        return ["os", error.errno, error.strerror, error.filename and os.fsdecode(error.filename)]
    if isinstance(error, _core.Error):
        return ["input" if isinstance(error, _core.InputError) else "work", str(error)]
    if isinstance(error, MemoryError):
        return ["work", "the drive's owner is out of memory"]
    return ["input", f"the drive's owner cannot serve this request: {str(error)[:200]}"]


def error_from_json(kind: str, *details: Any) -> Exception:
    return {"os": OSError, "input": _core.InputError, "work": _core.Error}[kind](*details)
