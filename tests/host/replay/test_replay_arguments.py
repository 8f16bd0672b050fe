import json
import os

import numpy as np
import pytest

import omniflash
from omniflash.cli import main

NOT_UTF8 = os.fsdecode(b"caf\xe9")
ASCII_LOCALE = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


@pytest.fixture
def trace(tmp_path):
    """Touches the first 64 MiB, which is 45% of the small drive."""
    rows = (f"{i * 40000},{'RW'[i % 8 == 0]},{i << 20},{1 << 20}" for i in range(64))
    path = tmp_path / "trace.csv"
    path.write_text("time_us,op,offset_bytes,size_bytes\n" + "\n".join(rows) + "\n")
    return path


def replay(trace, **options):
    return omniflash.replay(trace, **{"policy": "omni", "profile": "small"} | options)


def test_an_ascii_locale_prints_the_table_and_finds_a_utf8_profile(cli, trace, tmp_path):
    profile = tmp_path / "é.toml"
    profile.write_text('based_on = "small"\n')
    arguments = ("replay", trace, "--profile", profile, "--policy", "omni")
    assert "read p99" in cli(*arguments, env=os.environ | ASCII_LOCALE).stdout


@pytest.mark.parametrize("keyword", ["profile", "policy", "overrides", "waves"])
def test_bytes_that_are_not_utf8_are_refused_and_shown(trace, keyword):
    with pytest.raises(omniflash.InputError, match=r"caf\\xe9: is not UTF-8"):
        replay(trace, **{keyword: NOT_UTF8})


def test_an_empty_profile_does_not_pass_for_the_default_drive(trace, tmp_path):
    (tmp_path / "mine.toml").touch()
    with pytest.raises(omniflash.InputError, match="is empty"):
        replay(trace, profile=tmp_path / "mine.toml")


def test_waves_do_not_overwrite_the_trace(trace, capsys):
    assert main(["replay", str(trace), "--backend", "rtl", "--waves", str(trace)]) == 2
    assert f"would overwrite {trace}" in capsys.readouterr().err


def test_waves_of_several_policies_need_a_file_name(trace):
    with pytest.raises(omniflash.InputError, match="name of a file"):
        replay(trace, policy="base,omni", waves=".")


def test_a_run_that_cannot_fit_in_memory_is_refused_at_once(trace, monkeypatch):
    monkeypatch.setattr(os, "sysconf", {"SC_PHYS_PAGES": 1, "SC_PAGE_SIZE": 4096}.get)
    with pytest.raises(omniflash.InputError, match="lower --repeat"):
        replay(trace, repeat=4)


def test_numpy_scalars_are_taken_and_a_fraction_is_named(trace):
    runs = replay(trace, seed=np.int64(3), verify=np.True_, overrides={"suspend": np.True_})
    document = json.loads(json.dumps(runs.document()))
    assert (document["seed"], document["profile"]["suspend"]) == (3, True)
    assert document["runs"]["omni"]["verified_pages"] == 56 * 256
    with pytest.raises(omniflash.InputError, match="--repeat must be a whole number"):
        replay(trace, repeat=2.5)


def test_a_fill_that_the_trace_exceeds_gets_a_warning(trace):
    def warnings(fill):
        return " ".join(replay(trace, age="steady", fill=fill).warnings)

    assert "46% full, not 20%" in warnings(0.2)
    assert "full" not in warnings(0.5)
