"""The count of on-chip RAM, the boards' budgets, and the table in the docs."""

import pytest

from scripts.vitis import ram
from tests.vitis.support import BUILDS, ROOT


@pytest.fixture(scope="module")
def builds():
    return ram.builds()


def test_a_ram_takes_whole_blocks_in_both_directions():
    assert ram.Ram("uram", 73, 4097, None).blocks({}) == 4
    assert ram.Ram("bram", 72, 9999, "slots").blocks({"slots": 512}) == 1


@pytest.mark.parametrize(("board", "flash"), BUILDS)
def test_each_boards_budget_holds_its_build(builds, board, flash):
    needed = builds["with flash" if flash else "without"]
    assert all(0 < needed[kind] <= most for kind, most in ram.budgets()[board].items())


def test_the_docs_have_todays_counts(builds):
    text = (ROOT / "docs/reference/controller.md").read_text()
    for row in [*builds.values(), *ram.profiles().values(), *ram.budgets().values()]:
        assert f"| {row['uram']} | {row['bram']} |" in text
