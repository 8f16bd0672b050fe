"""What a report of a fault on a card needs: versions, AMD's reports, and the card's registers."""

import json
import os
import platform
import re
import shutil
import subprocess
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

from omniflash import Error, _core
from omniflash.base.profiles import load_profile
from omniflash.bench import doctor

PATIENCE_S = 60
CHECK_TIMEOUT_NS = 30 * 10**9
VARIABLES = ("XILINX_XRT", "XILINX_VITIS", "XCL_EMULATION_MODE", "OMNIFLASH_DEVICE")
DRIVER_LINE = re.compile(r"xocl|xclmgmt|xdma|\bxrt\b", re.IGNORECASE)
# In a folder of `make bitstream`. Nothing here holds the design itself.
BUILD_FILES = (
    "kernel.xml",
    "omniflash.xclbin.info",
    "reports/*",
    "*/hls.cfg",
    "*/*.log",
    "**/*csynth.rpt",
)
# Of a longer file, only the end is kept.
MOST_BYTES = 4 << 20


def _output(*command: str) -> str:
    try:
        ran = subprocess.run(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=PATIENCE_S
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"{command[0]} did not run: {error}\n"
    return ran.stdout.decode(errors="replace")


def _answer(question: Callable[[], Any]) -> Any:
    """A step that fails is itself worth reporting."""
    try:
        return question()
    except Error as error:
        return {"error": str(error)}


def _in_hex(registers: Iterable[_core.RegisterValue]) -> dict[str, str]:
    return {register.name: f"{register.value:#010x}" for register in registers}


def describe_checks(report: _core.SelftestReport) -> dict[str, Any]:
    return {
        check.name: {"verdict": check.verdict, "detail": check.detail}
        | ({"registers": _in_hex(check.registers)} if check.registers else {})
        for check in report.checks
    }


def _selftest() -> dict[str, Any]:
    return describe_checks(_core.selftest("xrt", "", load_profile("small"), "", CHECK_TIMEOUT_NS))


def _examine() -> str:
    program = "xrt-smi" if shutil.which("xrt-smi") else "xbutil"
    try:
        cards = _core.list_cards()
    except Error:
        cards = []
    details = (_output(program, "examine", "-d", card.address, "-r", "all") for card in cards)
    return _output(program, "examine") + "".join(details)


def _driver_log() -> str:
    lines = _output("dmesg").splitlines(keepends=True)
    return "".join(line for line in lines if DRIVER_LINE.search(line) or line.startswith("dmesg"))


def _tail(file: Path) -> bytes:
    with file.open("rb") as stream:
        stream.seek(max(0, file.stat().st_size - MOST_BYTES))
        return stream.read()


def _as_json(document: Any) -> bytes:
    return json.dumps(document, indent=2).encode() + b"\n"


def gather(build: Path | None) -> Iterator[tuple[str, bytes]]:
    """Each file's name and contents. What selftest would change is read before it runs."""
    versions = {
        "omniflash": version("omniflash"),
        "python": platform.python_version(),
        "system": platform.platform(),
        "built_against_xrt": _answer(_core.xrt_version),
        "environment": {name: os.environ.get(name) for name in VARIABLES},
        "backends": {name: asdict(finding) for name, finding in doctor.backends().items()},
    }
    yield "versions.json", _as_json(versions)
    yield "vitis.txt", (_output("v++", "--version") + _output("vivado", "-version")).encode()
    yield "examine.txt", _examine().encode()
    yield "registers.json", _as_json(_answer(lambda: _in_hex(_core.card_registers())))
    yield "selftest.json", _as_json(_answer(_selftest))
    yield "dmesg.txt", _driver_log().encode()
    # A folder with no kernel.xml is not a build's, and its logs are someone's own.
    if build is not None and (build / "kernel.xml").exists():
        for file in sorted({file for pattern in BUILD_FILES for file in build.glob(pattern)}):
            if file.is_file():
                yield f"build/{file.relative_to(build)}", _tail(file)
