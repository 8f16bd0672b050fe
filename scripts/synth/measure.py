"""The two estimates: area on UltraScale+, and logic delay from Artix-7's cell delays.

Yosys has no timing arcs for UltraScale+ block RAM or DSPs, so delay needs a second mapping. Units
are mapped one by one and then joined, so a path is timed across their boundaries.
"""

import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from scripts.synth import yosys
from scripts.synth.area import occupancy
from scripts.synth.designs import ROOT, Design
from scripts.synth.units import INSTANCE, MODULE, UNIT_TOP, Unit, source_name, split
from scripts.synth.yosys import SynthError

CACHE = ROOT / "build/synth/cache"
AREA_FAMILY = "xcup"
DELAY_FAMILY = "xc7"

MAP = """read_rtlil unit.il
synth_xilinx -family {family} -top unit -flatten -noiopad -noclkbuf
delete t:$scopeinfo
select unit
write_rtlil -selected result
"""

TIME = """read_verilog -lib -specify +/xilinx/cells_sim.v
read_rtlil joined.il
hierarchy -top {top}
flatten -noscopeinfo
{expose}
opt_clean
tee -q -o result sta
"""

UNTIMED = re.compile(r"^.*(no timing arcs|not recognised|not a black- nor white-box).*$", re.M)


@dataclass
class Timing:
    logic_delay_ns: float
    path: list[str]


def parse_timing(report: str) -> Timing:
    if untimed := UNTIMED.search(report):
        raise SynthError(f"the logic delay would leave out a cell: {untimed[0]}")
    latest = re.search(r"^Latest arrival time in .* is (\d+):\n((?:.+\n)+)", report, re.M)
    if not latest:
        raise SynthError("the design has no timing path")
    # A step is an arrival time, a cell and its arc; the net that drives it is on the next line.
    steps = re.findall(r"^ *(\d+) +(?:\S+ +)?\((.*)\)\n(?: {9,}(.*)\n)?", latest[2], re.M)
    path = [
        f"{int(time) / 1000:6.3f}  {arc:<28}{net if net.startswith(chr(92)) else ''}".rstrip()
        for time, arc, net in reversed(steps)
    ]
    return Timing(int(latest[1]) / 1000, [step.replace("\\", "") for step in path])


class Synthesis:
    def __init__(self, design: Design, cache_folder: Path = CACHE, jobs: int = 1) -> None:
        self.cache_folder, self.jobs = cache_folder, jobs
        self.top, self.black_boxes = split(self.elaborate(design), design.top, design.separate)
        self.units = {unit.identity: unit for unit in self.top.walk()}

    def elaborate(self, design: Design) -> str:
        files = {f"{n}_{path.name}": path.read_text() for n, path in enumerate(design.sources)}
        # A header is found by its own name.
        headers = {path.name: path.read_text() for path in design.sources if path.suffix == ".svh"}
        words = [
            "read_slang -j 1 --best-effort-hierarchy --ignore-assertions --unroll-limit 1000000",
            f"--max-constexpr-steps 100000000 --top {design.top}",
            *(f"--blackboxed-module {module}" for module in design.black_boxes),
            *(f"-G {parameter}" for parameter in design.parameters),
            *(name for name in files if not name.endswith(".svh")),
        ]
        script = " ".join(words) + "\nwrite_rtlil result\n"
        return yosys.run(script, files | headers, self.cache_folder)

    def netlists(self, family: str) -> dict[str, str]:
        """The body of each distinct unit's mapped netlist."""

        def synthesise(unit: Unit) -> str:
            rtlil = unit.rtlil
            if family == DELAY_FAMILY:  # which has no UltraRAM
                rtlil = re.sub(r'(attribute \\\w*style) "(ultra|huge)"', r'\1 "block"', rtlil)
            netlist = yosys.run(MAP.format(family=family), {"unit.il": rtlil}, self.cache_folder)
            return str(next(body for _, name, body in MODULE.findall(netlist) if name == UNIT_TOP))

        with ThreadPoolExecutor(self.jobs) as pool:
            return dict(zip(self.units, pool.map(synthesise, self.units.values()), strict=True))

    def cells(self) -> Counter[str]:
        """Every UltraScale+ cell in the design, by type."""
        netlists = self.netlists(AREA_FAMILY)

        @cache
        def count(identity: str) -> Counter[str]:
            cells: Counter[str] = Counter()
            parts = self.units[identity].parts
            for kind in re.findall(r"^  cell (\S+)", netlists[identity], re.M):
                if kind in parts:
                    cells += count(parts[kind].identity)
                elif kind not in self.black_boxes:
                    cells[kind.removeprefix("\\")] += 1
            return cells

        return count(self.top.identity)

    def area(self) -> dict[str, float]:
        return occupancy(self.cells())

    def timing(self, family: str = DELAY_FAMILY) -> Timing:
        def link(identity: str, body: str) -> str:
            names = {stub: part.identity for stub, part in self.units[identity].parts.items()}
            body = INSTANCE.sub(lambda cell: cell[1] + names.get(cell[2], cell[2]), body)
            return f"module {identity}\n{body}end\n"

        modules = [link(*netlist) for netlist in self.netlists(family).items()]
        joined = "autoidx 1000000000\n" + "".join([*self.black_boxes.values(), *modules])
        # A black box's ports become the design's own, so that paths start and end at them.
        expose = "\n".join(f"expose -evert t:{source_name(box)}" for box in self.black_boxes)
        script = TIME.format(top=self.top.identity, expose=expose)
        return parse_timing(yosys.run(script, {"joined.il": joined}, self.cache_folder))
