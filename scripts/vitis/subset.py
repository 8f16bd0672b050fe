"""Compile hls/ as C++14 on its synthesis path, and fail on anything outside the HLS subset.

The verdict comes from the compiler's own call graph and symbol tables, joined over all files, and
from the syntax tree (rules.py). Only an open loop's pragma is read from the text.
"""

import argparse
import re
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from scripts.vitis import rules

STAND_INS = Path(__file__).resolve().parent / "include"
FLAGS = [
    *("-std=c++14", "-pedantic-errors", "-D__SYNTHESIS__", "-O0", "-fno-pie", "-ffp-contract=off"),
    *("-Wall", "-Wextra", "-Werror", "-Werror=alloca"),
    *("-Wno-unknown-pragmas", "-Wno-missing-field-initializers"),
]

NODE = re.compile(r'^node: \{ title: "(.*?)" label: "(.*?)\\n(.*?)"( shape)?', re.M)
EDGE = re.compile(r'^edge: \{ sourcename: "(.*?)" targetname: "(.*?)"(?: label: "(.*?)")?', re.M)
# What Vitis takes, and what the compiler adds around AMD's simulation classes.
ALLOWED_CALL = re.compile(
    r"mem(cpy|set)|__builtin_\w+|__(popcount|clz|ctz)di2|_Unwind_Resume|__stack_chk_fail"
    r"|__cxa_(atexit|guard_\w+)"
)
BANNED_CALLS = {
    r"_Z(nw|na|dl|da).*|(m|c|re|aligned_)alloc|free": "uses the heap",
    r"__cxa_.*(throw|catch|exception)": "uses exceptions",
    r"__indirect_call": "makes a virtual call or calls through a function pointer",
}
WRITABLE_SYMBOL = re.compile(r" (?:\.t?(?:data|bss)\S*)\t[0-9a-f]+ +(?:\.hidden )?([^.\s].*)")
NOT_OURS = re.compile(r"(guard variable for )?(std::|amd_hls::|DW\.ref\.|ap_)")
# A free-running top has nowhere else to keep its kernel between messages.
TOP_STATE = re.compile(r"(guard variable for )?omniflash_\w+::kernel")
OPEN_LOOP = re.compile(r"^\s*(while \(|do\b|for \([^;]*; *(true)?;)")


def include_flags(headers: Path) -> list[str]:
    return ["-I.", "-isystem", str(STAND_INS), "-isystem", str(headers.resolve())]


@dataclass
class Function:
    name: str
    place: str
    defined: bool
    calls: dict[str, str] = field(default_factory=dict)  # each callee, and where it is called

    @property
    def ours(self) -> bool:
        return not self.place.startswith(("/", "<"))


def read_call_graph(objects: list[Path]) -> dict[str, Function]:
    texts = [file.with_suffix(".ci").read_text() for file in objects]
    graph: dict[str, Function] = {}
    for text in texts:
        for symbol, name, place, outside in NODE.findall(text):
            if symbol not in graph or not outside:
                graph[symbol] = Function(name, place.removeprefix("./"), not outside)
    # A template's instance is listed under the file that made it, and called by its bare name.
    bodies = {symbol.rpartition(":")[2]: symbol for symbol in graph if graph[symbol].defined}
    for text in texts:
        for caller, callee, place in EDGE.findall(text):
            # A constructor or destructor is called by one name and defined by another.
            body = re.sub(r"([CD])1([EI])", r"\g<1>2\2", callee)
            known = body if body in graph else callee
            if ":" not in known:
                known = bodies.get(known, known)
            graph[caller].calls[known] = place.removeprefix("./") or graph[caller].place
    return graph


def judge_call(symbol: str, callee: Function | None, headers: Path) -> str | None:
    bare = symbol.rpartition(":")[2]
    for pattern, fault in BANNED_CALLS.items():
        if re.fullmatch(pattern, bare):
            return fault
    if ALLOWED_CALL.fullmatch(bare):
        return None
    if callee is not None and callee.ours:
        return None if callee.defined else f"calls {callee.name}, which has no body in hls/"
    if callee is not None and callee.place.startswith((str(STAND_INS), str(headers.resolve()))):
        return None
    return f"calls the standard library: {callee.name if callee else bare}"


def call_faults(graph: dict[str, Function], headers: Path) -> Iterator[str]:
    # The compiler's function that runs <iostream>'s initialiser is filed under our source's name.
    ours = {s: f for s, f in graph.items() if f.ours and "__static_initialization" not in s}
    for function in ours.values():
        for symbol, place in function.calls.items():
            if "__static_initialization" in symbol:
                continue
            if fault := judge_call(symbol, graph.get(symbol), headers):
                yield f"{place}: {fault}"
    try:
        TopologicalSorter({symbol: function.calls for symbol, function in ours.items()}).prepare()
    except CycleError as error:
        cycle = [graph[symbol] for symbol in reversed(error.args[1])]
        yield f"{cycle[0].place}: recursion: {' -> '.join(step.name for step in cycle)}"


def state_faults(source: Path, compiled: Path) -> Iterator[str]:
    table = subprocess.run(["objdump", "-tC", compiled], capture_output=True, text=True, check=True)
    for name in WRITABLE_SYMBOL.findall(table.stdout):
        if not NOT_OURS.match(name) and not TOP_STATE.fullmatch(name):
            yield f"{source}: has a global or static variable: {name}"
    for name in re.findall(r" vtable for (?!hls::|amd_hls::|std::|__cxxabiv1::)(.*)", table.stdout):
        yield f"{source}: has a class with virtual functions: {name}"


def loop_faults(source: Path, text: str) -> Iterator[str]:
    """A loop that does not count must say how long it runs, in the pragmas that open its body."""
    lines = text.splitlines()
    for number, line in enumerate(lines):
        if OPEN_LOOP.match(line):
            pragmas = re.match(r"[^{]*\{.*\n((?:#pragma .*\n)*)", "\n".join(lines[number:]) + "\n")
            if line.endswith(";") or not pragmas or "LOOP_TRIPCOUNT" not in pragmas[1]:
                yield f"{source}:{number + 1}: this loop needs #pragma HLS LOOP_TRIPCOUNT"


def check(root: Path, output: Path, headers: Path, jobs: int = 1) -> list[str]:
    """Leaves an object for each source of root/hls under `output`, and returns the faults."""
    files = sorted(file.relative_to(root) for file in (root / "hls").rglob("*.[ch]pp"))
    sources = [file for file in files if file.suffix == ".cpp"]
    objects = [output.resolve() / source.with_suffix(".o") for source in sources]

    compiler = ["g++", *FLAGS, *include_flags(headers), "-fcallgraph-info"]
    # AMD's stream brings in <iostream>, which would be most of each file's time.
    prelude = output.resolve() / "prelude.h"
    prelude.parent.mkdir(parents=True, exist_ok=True)
    prelude.write_text("#include <hls_stream.h>\n")
    subprocess.run([*compiler, "-x", "c++-header", prelude], cwd=output, check=True)

    def compile_one(source: Path, compiled: Path) -> str:
        compiled.parent.mkdir(parents=True, exist_ok=True)
        command = [*compiler, "-include", str(prelude), "-c", str(source)]
        run = subprocess.run([*command, "-o", compiled], cwd=root, capture_output=True, text=True)
        return f"{source} does not compile:\n{run.stderr}" if run.returncode != 0 else ""

    with ThreadPoolExecutor(jobs) as pool:
        if errors := [error for error in pool.map(compile_one, sources, objects) if error]:
            return errors
    faults = set(call_faults(read_call_graph(objects), headers))
    for source, compiled in zip(sources, objects, strict=True):
        faults.update(state_faults(source, compiled))
    for file in files:
        faults.update(loop_faults(file, (root / file).read_text()))
    return sorted(faults | set(rules.check(root)))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("headers", type=Path, help="the folder of AMD's hls_stream.h and ap_int.h")
    parser.add_argument("output", type=Path)
    parser.add_argument("-j", "--jobs", type=int, default=1)
    arguments = parser.parse_args()
    faults = check(Path.cwd(), arguments.output, arguments.headers, arguments.jobs)
    for fault in faults:
        print(fault, file=sys.stderr)
    if not faults:
        print("hls/ compiles as C++14 on its synthesis path, and keeps to the subset.")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
