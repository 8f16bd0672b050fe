"""Merge the benches' Verilator coverage, and fail if too few RTL lines were reached: FOLDER."""

import subprocess
import sys
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LEAST_SHARE = 0.9


def reached_lines(info: str) -> dict[Path, dict[int, bool]]:
    """For each file under rtl/ in an lcov report, whether each line that counts has run."""
    files: dict[Path, dict[int, bool]] = defaultdict(dict)
    path = ROOT
    for line in info.splitlines():
        if line.startswith("SF:"):
            path = ROOT / line[3:]
        elif line.startswith("DA:") and path.is_relative_to(ROOT / "rtl"):
            number, count = map(int, line[3:].split(",")[:2])
            lines = files[path.relative_to(ROOT)]
            lines[number] = lines.get(number, False) or count > 0
    return files


def main(folder: Path) -> int:
    info = folder / "coverage.info"
    counts = sorted(folder.glob("*.dat"))
    subprocess.run(["verilator_coverage", "--write-info", info, *counts], check=True)
    files = reached_lines(info.read_text())

    print(f"{'file':<56} {'lines':>5}  not reached")
    for path, lines in sorted(files.items()):
        missed = " ".join(str(number) for number, reached in sorted(lines.items()) if not reached)
        print(f"{path!s:<56} {len(lines):>5}  {missed}")
    # A module that no bench builds has no lines in the report, so it could not lower the share.
    unbuilt = [
        path.relative_to(ROOT)
        for path in sorted((ROOT / "rtl").rglob("*.sv"))
        if path.relative_to(ROOT) not in files and "always_" in path.read_text()
    ]
    for path in unbuilt:
        print(f"coverage: error: no bench builds {path}", file=sys.stderr)

    total = sum(map(len, files.values()))
    reached = sum(sum(lines.values()) for lines in files.values())
    share = reached / total
    print(f"{reached} of {total} RTL lines reached: {share:.1%} (at least {LEAST_SHARE:.0%})")
    return 1 if unbuilt or share < LEAST_SHARE else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
