import tomllib
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

from scripts.abi.layouts import read_abi
from scripts.synth.area import RESOURCES, occupancy
from scripts.synth.budgets import overruns
from scripts.synth.designs import ROOT, Design, all_designs
from scripts.synth.measure import AREA_FAMILY, Synthesis
from scripts.synth.yosys import SynthError

PLANTED = Design("planted", "planted_chain", [Path(__file__).with_name("planted.sv")])


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("synth")


@pytest.fixture(scope="module")
def chain(cache):
    return Synthesis(PLANTED, cache)


def test_a_planted_multiplier_chain_fails_the_delay_check(chain):
    timing = chain.timing()
    assert sum("DSP48E1" in step for step in timing.path) == 3
    [problem] = overruns({"planted": {"logic_delay_ns": timing.logic_delay_ns}}, kernels=[])
    assert "over the limit of 3.3" in problem


def test_cells_without_timing_arcs_are_an_error_not_a_short_path(chain):
    with pytest.raises(SynthError, match="DSP48E2"):
        chain.timing(AREA_FAMILY)


def test_equal_instances_are_synthesised_once_and_all_counted(chain):
    assert sorted(unit.name for unit in chain.units.values()) == ["planted_chain", "planted_link"]
    assert chain.area() == {"lut": 0, "ff": 48, "bram": 0, "uram": 0, "dsp": 3}


def test_an_edit_changes_only_the_unit_that_it_is_in(chain, cache, tmp_path):
    edited = tmp_path / "edited.sv"
    edited.write_text("// A comment.\n" + PLANTED.sources[0].read_text().replace("i * b", "i + b"))
    before, after = chain.top, Synthesis(replace(PLANTED, sources=[edited]), cache).top
    assert before.rtlil == after.rtlil
    assert before.parts["\\part0"].rtlil != after.parts["\\part0"].rtlil
    assert before.identity != after.identity


def test_a_black_box_has_no_area_and_ends_the_paths_that_reach_it(cache):
    boxed = Synthesis(replace(PLANTED, black_boxes=["planted_link"]), cache)
    assert boxed.area()["dsp"] == 0
    assert 0 < boxed.timing().logic_delay_ns < 1


def test_a_mistake_in_the_source_is_reported_with_its_line(cache, tmp_path):
    broken = tmp_path / "broken.sv"
    broken.write_text("module broken;\n  assign x = ;\nendmodule\n")
    with pytest.raises(SynthError, match=r"broken\.sv:2"):
        Synthesis(Design("broken", "broken", [broken]), cache)


def test_lut_ram_and_shift_registers_count_as_the_luts_they_take():
    cells = Counter(LUT6=1, SRLC32E=2, RAM64M8=3, MUXF7=9, RAMB18E2=1, RAMB36E2=1)
    assert occupancy(cells) == {"lut": 27, "ff": 0, "bram": 1.5, "uram": 0, "dsp": 0}
    with pytest.raises(SynthError, match=r"\$mul"):
        occupancy(Counter({"$mul": 1}))


def test_budgets_hold_for_each_kernel_and_for_all_together():
    summary = {
        "rain": {"lut": 1_500, "logic_delay_ns": 3.3},
        "crc32c": {"lut": 3_000, "bram": 0.5},
        "knn_u8": {"lut": 100_000, "dsp": 600},
        "knn_f32": {"lut": 50_000, "dsp": 400},
        "lz4_compress": {"lut": 17_000},
        "device": {"lut": 500_000, "dsp": 2_000},
    }
    assert overruns(summary, ["rain", "crc32c", "knn_u8", "knn_f32", "lz4_compress"]) == [
        "crc32c: bram is 0.5, over the limit of 0",
        "the kernels together: lut is 222500, over the limit of 220000",
    ]


def test_every_budget_names_a_design_and_a_figure():
    """A misspelt one would hold nothing to anything."""
    budgets = tomllib.loads((ROOT / "rtl/kernels/budgets.toml").read_text())
    assert budgets.pop("engines") == dict.fromkeys(
        ("lz4_compress", "lz4_decompress"), read_abi().constants["kComputeLanes"]
    )
    assert set(budgets) <= {"each", "together", *all_designs()}
    assert {key for limits in budgets.values() for key in limits} <= {*RESOURCES, "logic_delay_ns"}


@pytest.mark.slow
def test_a_kernel_cut_into_units_measures_about_as_it_does_flat():
    rain = all_designs()["rain"]
    flat, cut = Synthesis(rain), Synthesis(replace(rain, separate=["omni_slice"]))
    assert len(cut.units) == 3
    assert cut.area()["lut"] == pytest.approx(flat.area()["lut"], rel=0.05)
    assert cut.timing().logic_delay_ns == pytest.approx(flat.timing().logic_delay_ns, rel=0.3)
