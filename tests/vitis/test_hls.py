"""The subset check, and the tops in plain C++: the very objects that the check compiled."""

import os
from pathlib import Path

import pytest

from scripts.vitis import subset
from tests.vitis.support import KERNELS, ROOT, run


@pytest.fixture(scope="module")
def headers():
    tools = Path(os.environ.get("TOOLS", ROOT / ".tools"))
    found = sorted(tools.glob("hls4ml-*/hls4ml/templates/vivado/ap_types"))
    assert found, "`make hls-check` installs AMD's headers"
    return found[-1]


@pytest.fixture(scope="module")
def checked(headers, tmp_path_factory):
    output = tmp_path_factory.mktemp("hls")
    return output, subset.check(ROOT, output, headers)


def test_hls_keeps_to_the_subset(checked):
    assert checked[1] == []


PLANTED = {
    "new": ("int* f() { return new int; }", "uses the heap"),
    "malloc": ("#include <cstdlib>\nvoid* f() { return std::malloc(4); }", "uses the heap"),
    "global": ("int total;\nint f() { return ++total; }", "static variable: total"),
    "static": ("int f() { static int seen = 1; return ++seen; }", "static variable: f()::seen"),
    "throw": ("void f() { throw 1; }", "uses exceptions"),
    "virtual": ("struct A { virtual int g(); };\nint f(A& a) { return a.g(); }", "virtual call"),
    "pointer": ("int f(int (*g)()) { return g(); }", "function pointer"),
    "container": (
        "#include <queue>\nint f(std::deque<int>& d) { return d.front(); }",
        "standard library",
    ),
    "bodiless": ("int elsewhere();\nint f() { return elsewhere(); }", "no body"),
    "loop": ("void f(int* p) {\n  while (*p) {\n    ++p;\n  }\n}", "LOOP_TRIPCOUNT"),
    "endless": ("void f(int* p) {\n  for (;;) ++*p;\n}", "LOOP_TRIPCOUNT"),
    "synthesis_only": ("#ifdef __SYNTHESIS__\nint* f() { return new int; }\n#endif", "heap"),
}
RECURSION = {
    "ping": "int pong(int);\nint ping(int n) { return n ? pong(n - 1) : 0; }",
    "pong": "int ping(int);\nint pong(int n) { return ping(n); }",
}
LAWFUL = """#include <cstring>
constexpr int kTable[2] = {1, 2};
int f(const char* p, int n) {
  while (n > 1) {
#pragma HLS LOOP_TRIPCOUNT max = 4
    std::memcpy(&n, p++, sizeof n);
  }
  return kTable[n];
}"""


def check_sources(folder, headers, sources):
    (folder / "hls").mkdir()
    for name, text in sources.items():
        (folder / f"hls/{name}.cpp").write_text(text.replace(" f(", f" f_{name}(") + "\n")
    return subset.check(folder, folder / "out", headers)


@pytest.fixture(scope="module")
def planted_faults(headers, tmp_path_factory):
    sources = {name: text for name, (text, _) in PLANTED.items()} | RECURSION | {"lawful": LAWFUL}
    return check_sources(tmp_path_factory.mktemp("planted"), headers, sources)


@pytest.mark.parametrize("name", PLANTED)
def test_catches_a_planted_violation(planted_faults, name):
    own = [fault for fault in planted_faults if fault.startswith(f"hls/{name}.cpp")]
    assert any(PLANTED[name][1] in fault.replace(f"f_{name}", "f") for fault in own), planted_faults


def test_catches_recursion_through_two_files(planted_faults):
    [fault] = [fault for fault in planted_faults if "recursion" in fault]
    assert "ping" in fault and "pong" in fault


def test_leaves_lawful_code_alone(planted_faults):
    assert not [fault for fault in planted_faults if "lawful" in fault]


def test_refuses_what_is_not_cpp14(headers, tmp_path):
    sources = {"newer": "namespace a::b {}", "sized": "int f(int n) { int a[n]; return a[0] = 1; }"}
    faults = check_sources(tmp_path, headers, sources)
    assert [fault.splitlines()[0] for fault in faults] == [
        "hls/newer.cpp does not compile:",
        "hls/sized.cpp does not compile:",
    ]


def link_bench(name, folders, checked, headers):
    output = checked[0]
    objects = [file for folder in folders for file in output.glob(f"hls/{folder}.o")]
    flags = ["-std=c++14", "-D__SYNTHESIS__", "-no-pie", *subset.include_flags(headers)]
    run("g++", *flags, f"tests/vitis/benches/{name}.cpp", *objects, "-o", output / name)
    return output / name


@pytest.fixture(scope="module")
def control_bench(checked, headers):
    return link_bench("control", ["dispatch/*", "ftl/**/*"], checked, headers)


@pytest.fixture(scope="module")
def kernel_bench(checked, headers):
    return link_bench("kernels", ["tops/kernels", "kernels/*/*"], checked, headers)


@pytest.mark.parametrize(
    "case",
    [
        "records",
        "dispatch_reads",
        "dispatch_alone",
        "full_port",
        "ftl_boots",
        "ftl_writes",
        "log_boots",
        "log_writes",
    ],
)
def test_control_tops_speak_the_rtls_packing(control_bench, case):
    assert "read while empty" not in run(control_bench, case).stdout


@pytest.mark.parametrize("kernel", KERNELS)
def test_kernel_top_gives_a_known_answer(kernel_bench, kernel):
    # AMD's stream warns of a read from an empty stream, and of anything left in one.
    assert run(kernel_bench, kernel).stdout == ""
