"""The count of on-chip RAM, the boards' budgets, and the table in the docs."""

import math
import tomllib
from collections import Counter

import pytest

from scripts.vitis import ram
from tests.vitis.support import BUILDS, ROOT

HARDWARE = ROOT / "docs/reference/hardware.md"


@pytest.fixture(scope="module")
def builds():
    return ram.builds()


def test_a_ram_takes_whole_blocks_in_both_directions():
    assert ram.Ram("uram", 73, 4097, None).blocks({}) == 4
    assert ram.Ram("bram", 72, 9999, "slots").blocks({"slots": 512}) == 1


def test_the_log_layout_is_charged_for_the_shared_rams_that_it_touches():
    touched = {member.rpartition("@")[2] for one in ram.shared_with_log() for member in one.members}
    assert {"requests", "slot_links", "reader"} <= touched
    assert not {"tasks", "planes", "scans"} & touched


def synthesised(part):
    """What the docs record of `make synth`, which is too slow to run here."""
    [row] = [line for line in HARDWARE.read_text().splitlines() if line.startswith(f"| {part} |")]
    cells = [float(cell.replace(",", "")) for cell in row.split("|")[2:7]]
    return Counter(dict(zip(("lut", "ff", "bram", "uram", "dsp"), cells, strict=True)))


@pytest.mark.parametrize(("board", "flash"), BUILDS)
def test_each_boards_budget_holds_its_build(builds, board, flash):
    budget = tomllib.loads((ROOT / f"constraints/{board}/budget.toml").read_text())
    shell = synthesised("The shell with flash" if flash else "The shell without")
    for name in ("fixed", "log") if flash else ("no flash",):
        assert all(builds[name].values())
        whole = shell + synthesised("The kernels") + Counter(builds[name])
        assert whole <= Counter(budget), name
        row = f"| {whole['lut'] / 1000:.0f} k | {math.ceil(whole['bram'])} | {whole['uram']:.0f} |"
        assert row in HARDWARE.read_text()


def test_the_docs_have_todays_counts(builds):
    text = (ROOT / "docs/reference/controller.md").read_text()
    for row in [*builds.values(), *ram.profiles().values(), *ram.budgets().values()]:
        assert f"| {row['uram']} | {row['bram']} |" in text
