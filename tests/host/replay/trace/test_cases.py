"""The files in cases/ give the values in cases/expected.toml."""

import os
import tomllib
from pathlib import Path

import pytest

from omniflash import InputError
from omniflash.traces import read_trace

FOLDER = Path(__file__).with_name("cases")
EXPECTED = tomllib.loads((FOLDER / "expected.toml").read_text())


@pytest.mark.parametrize("name", sorted(set(os.listdir(FOLDER)) - {"expected.toml"}))
def test_a_case_gives_its_right_values(name):
    path = FOLDER / name
    expected = dict(EXPECTED[name])
    if cause := expected.pop("refused", None):
        with pytest.raises(InputError, match=cause):
            read_trace(path)
    if not expected:
        return
    summary = read_trace(path, **expected.pop("options", {})).summary()
    seconds = expected.pop("seconds")
    low, high = seconds if isinstance(seconds, list) else (seconds, seconds)
    assert low - 1e-6 <= summary["duration_s"] <= high + 1e-6
    assert {key: summary[key] for key in expected} == expected
    assert summary["trims"] == 0
