"""Imports the heavy libraries that only some inputs need."""

import importlib
from types import ModuleType

from omniflash._core import InputError


def needs(module: str, extra: str, name: str) -> ModuleType:
    """Import `module` to read the file `name`, or say which of omniflash's extras brings it."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise InputError(
            f"{name}: reading it needs {module.partition('.')[0]}; "
            f"install it with: pip install 'omniflash[{extra}]'"
        ) from None
