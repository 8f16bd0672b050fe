"""An open computational SSD whose reads do not wait for garbage collection."""

import importlib
from typing import TYPE_CHECKING

# Each name's module is imported on first use, so that the command starts quickly, and can say so if
# the compiled part does not load.
_HOMES = {
    "Error": "_core",
    "InputError": "_core",
    "open": "drive.opening",
    "Drive": "drive.opening",
    "DriveFile": "drive.drive_file",
    "grep": "drive.ordinary",
    "format_image": "drive.images",
    "describe_image": "drive.images",
    "replay": "replaying.replay",
    "sweep": "replaying.sweeps",
    "probe": "replaying.probing",
    **dict.fromkeys(("open_raw", "RawDrive", "Busy"), "drive.raw"),
    **dict.fromkeys(
        ("create_namespace", "list_namespaces", "delete_namespace", "rename_namespace"),
        "drive.namespaces",
    ),
    **dict.fromkeys(("crc", "compress", "decompress", "knn", "run_kernel"), "drive.ordinary"),
    **dict.fromkeys(("index", "append_rows"), "drive.ordinary"),
}

__all__ = [
    "Busy",
    "Drive",
    "DriveFile",
    "Error",
    "InputError",
    "RawDrive",
    "__version__",
    "append_rows",
    "compress",
    "crc",
    "create_namespace",
    "decompress",
    "delete_namespace",
    "describe_image",
    "format_image",
    "grep",
    "index",
    "knn",
    "list_namespaces",
    "open",
    "open_raw",
    "probe",
    "rename_namespace",
    "replay",
    "run_kernel",
    "sweep",
]

if TYPE_CHECKING:
    from omniflash._core import Error, InputError
    from omniflash.drive.drive_file import DriveFile
    from omniflash.drive.images import describe_image, format_image
    from omniflash.drive.namespaces import (
        create_namespace,
        delete_namespace,
        list_namespaces,
        rename_namespace,
    )
    from omniflash.drive.opening import Drive, open
    from omniflash.drive.ordinary import (
        append_rows,
        compress,
        crc,
        decompress,
        grep,
        index,
        knn,
        run_kernel,
    )
    from omniflash.drive.raw import Busy, RawDrive, open_raw
    from omniflash.replaying.probing import probe
    from omniflash.replaying.replay import replay
    from omniflash.replaying.sweeps import sweep

    __version__: str
else:

    def __getattr__(name: str) -> object:
        if name == "__version__":
            return importlib.import_module("importlib.metadata").version("omniflash")
        if name not in _HOMES:
            raise AttributeError(f"module 'omniflash' has no attribute {name!r}")
        return getattr(importlib.import_module(f"omniflash.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
