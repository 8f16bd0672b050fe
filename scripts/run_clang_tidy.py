"""Run clang-tidy over the project's own translation units, several at a time."""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FOLDERS = ("driver", "hls", "sim", "host", "tests", "examples")
PRECOMPILED = re.compile(r"-Winvalid-pch|-include \S*cmake_pch\.hxx")


def own_sources(build: Path) -> list[Path]:
    entries = json.loads((build / "compile_commands.json").read_text())
    files = {Path(entry["directory"], entry["file"]).resolve() for entry in entries}
    own = {file for file in files if any(file.is_relative_to(ROOT / name) for name in FOLDERS)}
    # CMake's unity files do nothing but include some of ours.
    return sorted(own | {file for file in files if file.parent.name == "Unity"})


def check(build: Path, source: Path) -> bool:
    command = ["clang-tidy", "--quiet", "-p", str(build), str(source)]
    # conda-forge's clang looks in its own folder for the C++ library unless told otherwise.
    command += ["--extra-arg=--sysroot=/", "--extra-arg=--gcc-toolchain=/usr"]
    command += ["--extra-arg=-Wno-unknown-warning-option", "--extra-arg=-Wno-error"]
    if source.parent.name == "Unity":
        command.append("--checks=-bugprone-suspicious-include")
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stdout + result.stderr, flush=True)
    return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder with compile_commands.json")
    parser.add_argument("-j", "--jobs", type=int, default=1)
    parser.add_argument("sources", nargs="*", type=Path)
    options = parser.parse_intermixed_args()
    sources = options.sources or own_sources(options.build)
    commands = (options.build / "compile_commands.json").read_text()
    with tempfile.TemporaryDirectory() as plain, ThreadPoolExecutor(options.jobs) as pool:
        Path(plain, "compile_commands.json").write_text(PRECOMPILED.sub("", commands))
        passed = list(pool.map(lambda source: check(Path(plain), source), sources))
    print(f"clang-tidy: {sum(passed)} of {len(passed)} files are clean")
    return 0 if passed and all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
