"""Adds the example policy as the manual says, in a copy of the folder, and rebuilds."""

import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build/cmake"


def test_one_file_and_one_line_add_a_policy_that_copies_less_on_skewed_writes(tmp_path):
    policies = tmp_path / "hls/ftl/policies"
    shutil.copytree(ROOT / "hls/ftl/policies", policies)
    shutil.copy(ROOT / "examples/policies/cost_benefit.hpp", policies)
    with (policies / "registry.hpp").open("a") as registry:
        registry.write('#include "hls/ftl/policies/cost_benefit.hpp"\n')

    def gxx(*arguments):
        subprocess.run(["g++", f"-I{tmp_path}", f"-I{ROOT}", *arguments], cwd=tmp_path, check=True)

    warnings = ("-Wall", "-Werror", "-Wno-unknown-pragmas")
    gxx("-std=c++14", "-O2", *warnings, "-c", ROOT / "hls/ftl/policy.cpp")
    layers = [BUILD / f"libomniflash_{name}.a" for name in ("host", "sim", "driver", "hls")]
    names = (
        "fmt",
        "isal",
        "tomlplusplus",
        "boost_context",
        "ibverbs",
        "rdmacm",
        "xxhash",
        "uriparser",
        "uuid",
        "crypto",
    )
    libraries = [f"-l{name}" for name in names]
    main = ROOT / "tests/examples/policy/compare_victims.cpp"
    gxx("-std=c++20", main, "policy.o", *layers, *libraries, "-o", "compare")

    output = subprocess.check_output([tmp_path / "compare", "omni", "cost-benefit"], text=True)
    greedy, cost_benefit = map(int, output.split())
    assert 0 < cost_benefit < 0.95 * greedy
