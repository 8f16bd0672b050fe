"""Each rule that is read from the syntax tree catches a planted violation."""

import shutil

import pytest

from scripts.vitis import rules
from tests.vitis.support import ROOT

PRELUDE = """#include <cstring>
#include "hls/common/divide.hpp"
#include "hls/common/ram.hpp"
#include "hls/common/stream.hpp"
namespace omniflash { namespace NAME {
struct Pair { int a, b; };
struct Two { Ram<Pair, 4> left, right; Pair x, y; Stream<int, 2> in, out; };
inline void change(Pair& pair) { ++pair.a; }
"""
PLACES = "chooses between two places"
PLANTED = {
    "pointer_member": ("struct S { int* p; };", "member p is a pointer"),
    "pointers_member": ("struct S { int* p[2]; };", "member p is a pointer"),
    "reference_member": ("template <typename T> struct S { T& r; };", "member r is a pointer or"),
    "pointer_argument": ("int f(const int* card) { return *card; }", "card is a pointer"),
    "reinterpret": ("int f(Pair& p) { return reinterpret_cast<int&>(p); }", "casts a pointer"),
    "c_cast": ("int f(Pair& p) { return *(int*)&p; }", "casts a pointer"),
    "byte_copy": ("void f(Pair& p, long n) { std::memcpy(&p, &n, 8); }", "as bytes"),
    "byte_copy_in_template": (
        "template <typename T> void f(T& t, Pair p) { std::memcpy(t.data + 1, &p, 8); }",
        "as bytes",
    ),
    "byte_copy_of_any": (
        "template <typename T> void f(T& t, long n) { std::memcpy(&t, &n, 8); }",
        "as bytes",
    ),
    "division": ("int f(int a, int b) { return a / b; }", "divides at run time"),
    "remainder": ("void f(Pair& p) { p.a %= p.b; }", "divides at run time"),
    "by_a_member": ("struct S { int n; int f(int a) { return a / n; } };", "divides at run time"),
    "by_a_const": ("int f(int a) { const int b = a + 1; return 9 / b; }", "divides at run time"),
    "assigned_choice": ("void f(Two& t, bool c) { (c ? t.x.a : t.y.b) = 1; }", PLACES),
    "counted_choice": ("void f(Two& t, bool c) { ++(c ? t.x.a : t.y.b); }", PLACES),
    "called_choice": ("void f(Two& t, bool c) { (c ? t.left : t.right).edit(0); }", PLACES),
    "bound_choice": ("void f(Two& t, bool c) { Pair& p = c ? t.x : t.y; p.a = 1; }", PLACES),
    "passed_choice": ("void f(Two& t, bool c) { change(c ? t.left.edit(0) : t.y); }", PLACES),
    "returned_choice": ("Pair& f(Two& t, bool c) { if (c) return t.x; return t.y; }", PLACES),
    "own_stream": ("int f(Two& t) { t.in.write(1); return t.in.read(); }", "writes and reads"),
    "own_stream_by_calls": (
        "void put(Stream<int, 2>& s) { s.write(1); }\nint get(Two& t) { return t.in.read(); }\n"
        "int f(Two& t) { put(t.in); return get(t); }",
        "writes and reads",
    ),
    "open_loop": ("void f(int& n) { while (n > 1) --n; }", "no constant bound"),
    "variable_bound": ("void f(int& n) { for (int i = 0; i < n; ++i) --n; }", "no constant bound"),
    "uncounted_loop": ("void f(int& n) { for (int i = 0; i < 9; ++i) --n; }", "not counted"),
    "uncounted_ram": ("struct S { int table[4][64]; };", "make it a Ram"),
}
LAWFUL = """constexpr int kSize = 12;
struct Policy { static int victim_score(Pair p) { return p.a / p.b; } };
void put(Two& t) { t.out.write(t.in.read()); }
int get(Two& t) { return t.out.read(); }
void region(Two& t) {
#pragma HLS DATAFLOW
  put(t);
  get(t);
}
int f(Two& t, bool c, unsigned n) {
  const Pair chosen = c ? t.x : t.y;
  t.x = c ? t.left[0] : t.right[0];
  for (const auto i : upto<4>(n)) t.x.a += c ? t.y.a : t.y.b + i;
  for (int i = 0; i < kSize; ++i) {
#pragma HLS UNROLL
    t.y.a += i;
  }
  return chosen.a / (kSize * sizeof chosen) + n % 1000 + divide(n, t.x.b);
}"""


@pytest.fixture(scope="module")
def faults(tmp_path_factory):
    root = tmp_path_factory.mktemp("planted")
    shutil.copytree(ROOT / "hls/common", root / "hls/common")
    (root / "driver").symlink_to(ROOT / "driver")
    (root / "hls/ftl").mkdir()
    for name, text in [*((name, text) for name, (text, _) in PLANTED.items()), ("lawful", LAWFUL)]:
        (root / f"hls/ftl/{name}.cpp").write_text(f"{PRELUDE.replace('NAME', name)}{text}\n}}}}\n")
    return rules.check(root)


@pytest.mark.parametrize("name", PLANTED)
def test_catches_a_planted_violation(faults, name):
    [own] = [fault for fault in faults if fault.startswith(f"hls/ftl/{name}.cpp")]
    assert PLANTED[name][1] in own


def test_leaves_lawful_code_alone(faults):
    assert not [fault for fault in faults if "lawful" in fault or "hls/ftl/" not in fault]


def test_the_example_policy_and_kernel_keep_to_the_rules(tmp_path):
    for folder in ("hls/common", "hls/ftl"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("*.cpp"))
    (tmp_path / "driver").symlink_to(ROOT / "driver")
    shutil.copy(ROOT / "examples/policies/cost_benefit.hpp", tmp_path / "hls/ftl/policies")
    shutil.copy(ROOT / "examples/kernels/byte_filter.hpp", tmp_path / "hls")
    includes = '#include "hls/ftl/policies/cost_benefit.hpp"\n#include "hls/byte_filter.hpp"\n'
    (tmp_path / "hls/examples.cpp").write_text(includes)
    assert rules.check(tmp_path) == []
