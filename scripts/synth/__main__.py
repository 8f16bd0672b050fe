"""Estimate area and logic delay, write build/synth/summary.json and check the budgets."""

import argparse
import json
import sys
from dataclasses import replace

from scripts.synth.area import RESOURCES
from scripts.synth.budgets import Figures, overruns
from scripts.synth.designs import ROOT, Design, all_designs, kernel_folders
from scripts.synth.measure import Synthesis
from scripts.synth.yosys import SynthError

SUMMARY = ROOT / "build/synth/summary.json"


def parse_options(designs: dict[str, Design]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m scripts.synth", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="DESIGN", help=", ".join(designs))
    parser.add_argument("--module", help="measure just this module of the design")
    parser.add_argument(
        "-G", action="append", default=[], dest="parameters", metavar="PARAMETER=VALUE"
    )
    parser.add_argument("--only", choices=("area", "delay"), help="takes half as long")
    parser.add_argument("-j", "--jobs", type=int, default=1)
    options = parser.parse_args()
    for name in options.names:
        if name not in designs:
            parser.error(f"there is no design named {name}: choose from {', '.join(designs)}")
    if (options.module or options.parameters) and len(options.names) != 1:
        parser.error("--module and -G need exactly one design")
    return options


def measure(design: Design, options: argparse.Namespace) -> Figures:
    print(f"{design.name}: synthesising {design.top}", flush=True)
    synthesis = Synthesis(design, jobs=options.jobs)
    figures: Figures = {}
    if options.only != "delay":
        figures |= synthesis.area()
        cells = ", ".join(f"{count} {cell}" for cell, count in sorted(synthesis.cells().items()))
        print(f"  cells: {cells}", flush=True)
    if options.only != "area":
        timing = synthesis.timing()
        figures["logic_delay_ns"] = timing.logic_delay_ns
        print("  critical path, in ns:", *timing.path, sep="\n    ", flush=True)
    return figures


def print_table(summary: dict[str, Figures]) -> None:
    keys = [*RESOURCES, "logic_delay_ns"]
    print("\nYosys estimates, with no placement or routing")
    print(f"{'':<16}", *(f"{key:>7}" for key in keys))
    for name, figures in summary.items():
        print(f"{name:<16}", *(f"{figures.get(key, '-'):>{max(7, len(key))}}" for key in keys))


def main() -> int:
    designs = all_designs()
    options = parse_options(designs)
    summary: dict[str, Figures] = {}

    def add(name: str) -> Figures:
        if name not in summary:
            design = replace(designs[name], parameters=options.parameters)
            if options.module:
                design = replace(design, top=options.module, includes=[])
            figures = measure(design, options)
            for included in design.includes:
                for key, value in add(included).items():
                    figures[key] = (sum if key in RESOURCES else max)([figures[key], value])
            summary[name] = figures
        return summary[name]

    try:
        for name in options.names or designs:
            add(name)
    except (SynthError, OSError) as error:
        print(f"synth: error: {error}", file=sys.stderr)
        return 1
    print_table(summary)
    if options.module or options.parameters:
        return 0
    if not options.only:
        # A run of some designs keeps the figures of the others.
        kept = json.loads(SUMMARY.read_text()) if options.names and SUMMARY.exists() else {}
        SUMMARY.write_text(json.dumps(kept | summary, indent=2) + "\n")
        print(f"Wrote {SUMMARY.relative_to(ROOT)}")
    problems = overruns(summary, [folder.name for folder in kernel_folders()])
    for problem in problems:
        print(f"synth: error: {problem}", file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
