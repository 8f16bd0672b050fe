"""Collect area and timing from a folder of AMD's reports into its summary.json, and print them."""

from __future__ import annotations

import argparse
import json
import re
import sys
from configparser import ConfigParser
from pathlib import Path
from xml.etree import ElementTree

# The row of report_utilization, and the element of csynth.xml.
RESOURCES = {
    "lut": ("CLB LUTs", "LUT"),
    "ff": ("CLB Registers", "FF"),
    "bram": ("Block RAM Tile", "BRAM_18K"),
    "uram": ("URAM", "URAM"),
    "dsp": ("DSPs", "DSP"),
}


class ReportError(Exception):
    pass


def number(text: str | None, what: str, file: Path) -> float:
    try:
        return float(text or "")
    except ValueError:
        raise ReportError(f"{file} does not give {what}") from None


def vivado_area(file: Path) -> dict[str, float]:
    text = file.read_text(errors="replace")
    rows = re.findall(r"^\| *([^|*]+?)\*? *\| *([\d.]+) *\|", text, re.M)
    first = dict(reversed(rows))
    return {key: number(first.get(row), row, file) for key, (row, _) in RESOURCES.items()}


def read_vivado(folder: Path, kernels: list[str]) -> tuple[dict[str, dict[str, float]], float]:
    """Every kernel must have its report, or a part of the design would pass for the whole."""
    files = {kernel: folder / f"{kernel}.area.rpt" for kernel in kernels}
    slack = folder / "slack.txt"
    if missing := [file.name for file in (*files.values(), slack) if not file.exists()]:
        raise ReportError(f"the tool left no {', '.join(missing)} in {folder}")
    areas = {kernel: vivado_area(file) for kernel, file in files.items()}
    return areas, number(slack.read_text(), "the slack", slack)


def read_hls(folder: Path) -> tuple[dict[str, dict[str, float]], float]:
    file = folder / "project/solution/syn/report/csynth.xml"
    try:
        root = ElementTree.parse(file).getroot()
    except (OSError, ElementTree.ParseError) as error:
        raise ReportError(f"cannot read {file}: {error}") from None

    def value(path: str) -> float:
        return number(root.findtext(path), path, file)

    area = {key: value(f"AreaEstimates/Resources/{tag}") for key, (_, tag) in RESOURCES.items()}
    area["bram"] /= 2
    period = value("PerformanceEstimates/SummaryOfTimingAnalysis/EstimatedClockPeriod")
    slack = round(value("UserAssignments/TargetClockPeriod") - period, 3)
    return {root.findtext("UserAssignments/TopModelName", "top"): area}, slack


def read_budget(file: Path) -> dict[str, float]:
    """Its lines are `name = number`. Python has tomllib only from 3.11 on."""
    parser = ConfigParser(inline_comment_prefixes="#")
    parser.read_string("[budget]\n" + file.read_text())
    return {key: int(limit) for key, limit in parser["budget"].items()}


def report(folder: Path, routed: list[str] | None, budget_file: Path | None) -> list[str]:
    """Returns what is over its limit. Vitis HLS only estimates, so its slack is not held to one."""
    hls = routed is None
    areas, slack = read_hls(folder) if routed is None else read_vivado(folder, routed)
    total = {key: sum(area[key] for area in areas.values()) for key in RESOURCES}
    budget = read_budget(budget_file) if budget_file else {}
    source = "Vitis HLS estimate" if hls else "Vivado, routed"
    summary = {"source": source, "slack_ns": slack, "kernels": areas, "total": total}
    (folder / "summary.json").write_text(json.dumps(summary, indent=2) + "\n")

    print(f"{source:<26}" + "".join(f"{key:>10}" for key in RESOURCES))
    rows = {**areas, "total": total, "budget": budget} if budget else areas
    for name, row in rows.items():
        print(f"{name:<26}" + "".join(f"{row[key]:>10,.7g}" for key in RESOURCES))
    print(f"worst setup slack: {slack} ns")

    faults = [
        f"{total[key]:,.7g} {key} is over the {limit:,} in {budget_file}"
        for key, limit in budget.items()
        if total[key] > limit
    ]
    if slack < 0 and not hls:
        faults.append(f"timing is missed by {-slack} ns: see {folder / 'timing.rpt'}")
    return faults


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    kind = parser.add_mutually_exclusive_group(required=True)
    kind.add_argument("--routed", nargs="+", metavar="KERNEL", help="it has Vivado's reports")
    kind.add_argument("--hls", action="store_true", help="the folder has a Vitis HLS project")
    parser.add_argument("--budget", type=Path)
    arguments = parser.parse_args()
    try:
        faults = report(arguments.folder, arguments.routed, arguments.budget)
    except ReportError as error:
        faults = [str(error)]
    if faults:
        sys.exit("\n".join(f"error: {fault}" for fault in faults))


if __name__ == "__main__":
    main()
