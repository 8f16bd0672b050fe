"""Builds a design with Verilator and runs a module's cocotb tests on it, from a pytest test.

OMNIFLASH_SEED=N    replays the seed that a failed bench printed
OMNIFLASH_COVERAGE=FOLDER   leaves a Verilator line-coverage file there for each bench
WAVES=1             writes dump.vcd in the bench's folder under build/benches
"""

import fcntl
import hashlib
import os
import shutil
import subprocess
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from cocotb_tools import config
from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner

from scripts.synth.designs import ROOT, read_file_list

BUILDS = ROOT / "build/benches"
DEFAULT_SEED = 1
# Python sets a bench's pace, so optimising the C++ would only slow the build.
COMPILE = [*os.environ.get("OBJCACHE", "").split(), "g++", "-std=c++20", "-O0", "-w", "-c"]
RUNTIME = ["verilated", "verilated_threads", "verilated_vpi", "verilated_dpi", "verilated_cov"]


def file_list(path):
    """The sources that a files.f names."""
    return read_file_list(ROOT / path)


def call(*command, cwd=ROOT):
    result = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout.strip()


@cache
def verilator_root():
    return Path(call("verilator", "--getenv", "VERILATOR_ROOT"))


def digest(*parts):
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


@contextmanager
def locked(folder):
    """Keep other pytest workers out of a build folder."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def compile_together(sources, folder, *flags):
    """Compile the sources as one file, so that Verilator's headers are parsed once."""
    include = verilator_root() / "include"
    (folder / "all.cpp").write_text("".join(f'#include "{source}"\n' for source in sources))
    call(*COMPILE, f"-I{include}", f"-I{include}/vltstd", "-I.", *flags, "all.cpp", cwd=folder)
    return folder / "all.o"


def runtime(waves):
    """Verilator's own code, compiled once for all benches."""
    names = RUNTIME + (["verilated_vcd_c"] if waves else [])
    folder = BUILDS / f"runtime-{digest(verilator_root(), names)}"
    with locked(folder):
        if not (folder / "runtime.o").exists():
            folder.mkdir(exist_ok=True)
            sources = [verilator_root() / f"include/{name}.cpp" for name in names]
            compile_together(sources, folder, "-DVM_VPI=1").rename(folder / "runtime.o")
    return folder / "runtime.o"


def build(folder, top, sources, options, coverage, waves):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    # Only the top's signals are visible: exposing them all makes the C++ several times larger.
    visible = folder / "visible.vlt"
    visible.write_text(f'`verilator_config\npublic_flat_rw -module "{top}" -var "*"\n')
    call(
        *("verilator", "--cc", "--vpi", "--assert", "--prefix", "Vtop", "--top-module", top),
        *("--timescale", "1ns/1ps", "--output-groups", "0", "-Wno-fatal", "--Mdir", folder),
        *(["--coverage-line"] if coverage else []),
        *(["--trace-vcd"] if waves else []),
        *(*options, visible, *sources),
    )
    main = config.share_dir / "lib/verilator/verilator.cpp"
    flags = [f"-DVM_COVERAGE={int(coverage)}", f"-DVM_TRACE={int(waves)}", "-DVM_VPI=1"]
    model = compile_together(
        [*sorted(p.name for p in folder.glob("Vtop*.cpp")), main], folder, *flags
    )
    libraries = [f"-Wl,-rpath,{config.libs_dir}", f"-L{config.libs_dir}", "-lcocotbvpi_verilator"]
    call("g++", model, runtime(waves), *libraries, "-pthread", "-ldl", "-o", folder / top)


def run_bench(
    top, sources, module, parameters=None, *, options=(), only=None, env=None, builds=BUILDS
):
    """Run the cocotb tests of `module`, usually `__name__`, or those that match the regex `only`.

    `sources` are paths from the project's root, and `options` go to Verilator. The design is built
    again only when they or `parameters` change.
    """
    sources = [ROOT / source for source in sources]
    options = [*options, *(f"-G{name}={value}" for name, value in (parameters or {}).items())]
    coverage = os.environ.get("OMNIFLASH_COVERAGE")
    waves = os.environ.get("WAVES") == "1"
    seed = int(os.environ.get("OMNIFLASH_SEED", DEFAULT_SEED))
    print(f"{top}: replay with OMNIFLASH_SEED={seed}")

    folder = builds / f"{top}-{digest(sources, options, bool(coverage), waves)}"
    contents = [path.read_bytes() for path in [*sources, Path(__file__)]]
    stamp = folder / f"built-{digest(contents, verilator_root(), config.libs_dir)}"
    plusargs = []
    if coverage:
        Path(coverage).mkdir(parents=True, exist_ok=True)
        counts = Path(coverage).resolve() / f"{folder.name}-{digest(module, only, env)}.dat"
        plusargs.append(f"+verilator+coverage+file+{counts}")
    with locked(folder):
        if not stamp.exists():
            build(folder, top, sources, options, bool(coverage), waves)
            stamp.touch()
        results = get_runner("verilator").test(
            test_module=module,
            hdl_toplevel=top,
            hdl_toplevel_lang="verilog",
            build_dir=folder,
            results_xml=str(folder / "results.xml"),
            seed=seed,
            test_filter=only,
            plusargs=plusargs,
            extra_env=env or {},
        )
        tests, failures = get_results(results)
    assert tests > 0, f"{module} has no cocotb test to run"
    assert failures == 0


def run_kernel_bench(name, module, **options):
    """Run a bench on the twin in rtl/kernels/`name`."""
    run_bench(f"{name}_kernel", file_list(f"rtl/kernels/{name}/files.f"), module, **options)
