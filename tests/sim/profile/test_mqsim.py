"""MQSim's ssdconfig.xml as a profile."""

import re
import warnings

import pytest

from omniflash import InputError
from omniflash.base.profiles import describe_profile, load_profile
from tests.support.mqsim import xml
from tests.support.traces import write_mixed


def load(folder, text, overrides=(), encoding="utf-8"):
    (folder / "ssdconfig.xml").write_text(text, encoding)
    with warnings.catch_warnings(record=True, action="always") as caught:
        profile = describe_profile(load_profile(folder / "ssdconfig.xml", overrides))
    return profile, " ".join(str(warning.message) for warning in caught)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_drive_that_a_profile_can_hold_is_read_without_a_warning(tmp_path, encoding):
    profile, warned = load(tmp_path, xml(), encoding=encoding)
    expected = {"name": str(tmp_path / "ssdconfig.xml"), "channels": 4, "planes_per_channel": 6}
    expected |= {"blocks_per_plane": 100, "pages_per_block": 32, "stripe_width": 0}
    expected |= {"read_us": 48, "slow_read_us": 66, "program_us": 900, "slow_program_us": 0}
    expected |= {"erase_us": 3500, "transfer_us": 5.12, "suspend": True, "suspend_us": 30}
    expected |= {"buffer_bytes": 2 << 20, "gc_start_share": 0.1, "gc_force_share": 0.02}
    expected |= {"wear_spread": 50, "rated_erases": 3000, "queue_depth": 64, "link_gb_per_s": 3.94}
    expected |= {"capacity_bytes": 4 * 6 * 100 * 32 * 4096 * 7 // 10}
    assert ({key: profile[key] for key in expected}, warned) == (expected, "")


@pytest.mark.parametrize(
    ("field", "value", "gives"),
    [
        ("Page_Capacity", 16384, {"pages_per_block": 128, "transfer_us": 5.12}),
        ("Plane_No_Per_Die", 2, {"planes_per_channel": 12}),
        ("CMD_Suspension_Support", "ERASE", {"suspend": True}),
        ("Suspend_Erase_Time", 700_000, {"suspend_us": 700}),
        ("Queue_Fetch_Size", 4096, {"queue_depth": 1024}),
        ("GC_Block_Selection_Policy", "RGA", {}),
        ("HostInterface_Type", "SATA", {}),
        ("A_Forks_Own_Field", 1, {}),
    ],
)
def test_what_is_not_honoured_is_named(tmp_path, field, value, gives):
    profile, warned = load(tmp_path, xml(**{field: value}))
    assert field in warned and profile.items() >= gives.items()


def test_a_value_that_means_what_omniflash_does_is_not_named(tmp_path):
    text = xml(GC_Block_Selection_Policy="GREEDY", Ideal_Mapping_Table="true")
    assert load(tmp_path, text)[1] == ""


def test_three_speeds_become_two_with_the_same_mean(tmp_path):
    profile, warned = load(tmp_path, xml(Flash_Technology="TLC"))
    assert (profile["read_us"], profile["slow_read_us"]) == (48, 68)
    assert "Page_Read_Latency_CSB" in warned and "Program" not in warned


def test_every_field_of_mqsims_own_file_is_known(data, tmp_path):
    rows = [line.split(",") for line in (data / "drives/config-fields.csv").read_text().split("\n")]
    own = {row[2]: row[3] for row in rows if row[0] == "MQSim ssdconfig.xml"}
    profile, warned = load(tmp_path, xml(**own))
    assert profile["capacity_bytes"] == pytest.approx(0.93 * (512 << 30), abs=4096)
    assert "CMT_Capacity" in warned and "no such field" not in warned


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (xml()[:-30], "not valid XML: .*line"),
        ("<MQSim_IO_Scenarios/>", "not MQSim's ssdconfig.xml"),
        (xml() + " " * 70_000, "at most 64 KiB"),
        (xml(Page_Capacity=None), "has no Page_Capacity"),
        (xml(Block_Erase_Latency="3,5"), "Block_Erase_Latency is '3,5', not a number"),
        (xml(Flash_Channel_Count=2.5), "not a whole number"),
        (xml(Flash_Technology="QLC"), "one of SLC, MLC, TLC"),
        (xml(Overprovisioning_Ratio=7), "Overprovisioning_Ratio is '7', not a share"),
        (xml(Flash_Channel_Count=128), "channels is 128"),
        (xml(Block_No_Per_Plane=10**12), "Block_No_Per_Plane"),
        (xml(Seed="1</Seed><Seed>2"), "Seed has two values"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=re.compile(f"ssdconfig.xml: .*{cause}")):
        load(tmp_path, text)


def test_replay_takes_it_with_changes_and_warns_once(cli, tmp_path):
    (tmp_path / "c.xml").write_text(xml(CMT_Capacity=4096))
    trace = write_mixed(tmp_path / "t", 200, 1000, 2000)
    changes = ("--set", "stripe_width=4", "--set", "export_share=0.5")
    done = cli("replay", trace, "--profile", tmp_path / "c.xml", "--policy", "omni", *changes)
    assert done.stderr.count("CMT_Capacity") == 1
