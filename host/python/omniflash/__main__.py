"""Starts the command, which cannot be imported without the compiled part."""

import gc
import importlib
import sys


def start() -> int:
    try:
        importlib.import_module("omniflash._core")
    except ModuleNotFoundError:
        sys.exit("omniflash: error: the compiled part is not built; run `make` in the checkout")
    except ImportError as error:
        sys.exit(
            f"omniflash: error: a library does not load ({error}); install the system packages "
            "that docs/guides/install.md lists"
        )
    gc.disable()  # what is imported lasts until the end, so no collection need look at it
    from omniflash.cli import main

    gc.freeze()
    gc.enable()
    return main()


if __name__ == "__main__":
    sys.exit(start())
