"""Stop with one message unless AMD's tools, and the platform, are installed."""

from __future__ import annotations

import argparse
import shutil
import subprocess
import sys


def problem(tools: list[str], platform: str | None) -> str | None:
    if missing := [tool for tool in tools if shutil.which(tool) is None]:
        if missing[0] in ("xbutil", "xrt-smi"):
            cure = "install XRT and source /opt/xilinx/xrt/setup.sh"
        else:
            cure = "install Vitis and source its settings64.sh"
        return f"not on PATH: {', '.join(missing)}; {cure}"
    if platform is not None:
        asked = subprocess.run(["platforminfo", "--platform", platform], capture_output=True)
        if asked.returncode != 0:
            return (
                f"Vitis cannot find the platform {platform}; install its development package, "
                "or give PLATFORM= another name or an .xpfm file"
            )
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tools", nargs="+")
    parser.add_argument("--platform")
    arguments = parser.parse_args()
    tools = arguments.tools + (["platforminfo"] if arguments.platform else [])
    if message := problem(tools, arguments.platform):
        sys.exit(f"error: {message} (see docs/guides/bring-up.md)")


if __name__ == "__main__":
    main()
