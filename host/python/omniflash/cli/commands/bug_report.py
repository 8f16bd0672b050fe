"""`omniflash bug-report`."""

import argparse
import os
from pathlib import Path

from omniflash import InputError
from omniflash.base.atomic import atomic_output
from omniflash.cli.common import Subparsers, add_command, print_json
from omniflash.cli.file_options import printable


def register(subparsers: Subparsers) -> None:
    summary = "gather versions, build reports and a card's registers, and run selftest on it"
    parser = add_command(subparsers, "bug-report", summary, run)
    add = parser.add_argument
    add("output", metavar="OUT.zip")
    add("--device", metavar="N|BDF", dest="xrt_device", help="which card")
    add("--xclbin", metavar="FILE", dest="xrt_xclbin", help="what the card runs")
    add("--build", metavar="DIR", help="a folder of `make bitstream`; default: the xclbin's")
    parser.set_defaults(backend="xrt")


def build_folder(options: argparse.Namespace) -> Path | None:
    if options.build is None:
        xclbin = os.environ.get("OMNIFLASH_XCLBIN")
        return Path(xclbin).parent if xclbin else None
    if not Path(options.build, "kernel.xml").exists():
        raise InputError(
            f"--build {options.build}: has no kernel.xml; name a folder such as "
            "build/vitis/u55c-hw-rtl"
        )
    return Path(options.build)


def run(options: argparse.Namespace) -> None:
    from zipfile import ZIP_DEFLATED, ZipFile

    from omniflash.bench import bug_report

    if not options.output.lower().endswith(".zip"):
        raise InputError(f"{options.output}: the report is a zip file; end its name with .zip")
    build = build_folder(options)
    with atomic_output(options.output) as draft, ZipFile(draft, "w", ZIP_DEFLATED) as archive:
        for name, contents in bug_report.gather(build):
            archive.writestr(name, contents)
    if options.json:
        print_json({"output": options.output, "files": archive.namelist()})
        return
    print(
        f"Wrote {len(archive.namelist())} files to {printable(options.output)}. They hold this "
        "machine's name and paths, so look through them before you share them."
    )
