"""Install conda-forge packages into a folder, with nothing but Python: PREFIX SPEC..."""

import asyncio
import os
import sys

from rattler import VirtualPackage, install, solve


async def install_into(prefix: str, specs: list[str]) -> None:
    records = await solve(["conda-forge"], specs, virtual_packages=VirtualPackage.detect())
    await install(records, prefix, show_progress=sys.stdout.isatty())


def main(prefix: str, *specs: str) -> None:
    print(f"Installing from conda-forge into {prefix}: {' '.join(specs)}", flush=True)
    asyncio.run(install_into(prefix, list(specs)))
    # rattler's worker threads can crash the interpreter's shutdown after a good install.
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
