import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import omniflash
from omniflash.serving.nbd import serving
from tests.support.nbd import Client

MIB = 1 << 20
# Four channels of three dies, with 15.75 MiB for each.
SHAPE = (
    "channels=4",
    "planes_per_channel=6",
    "stripe_width=3",
    "page_bytes=4KiB",
    "blocks_per_plane=64",
    "export_share=0.4375",
)


@pytest.fixture
def dies(cli):
    cli.json("format", "dies.img", "--raw", "--profile=tlc-small", *(f"--set={it}" for it in SHAPE))
    return "dies.img"


def owned(document):
    return {
        row["name"]: (row["isolation"], row["channels"], row["dies"])
        for row in document["namespaces"]
    }


def test_tenants_get_what_they_ask_for_and_give_it_back(cli, dies):
    empty = cli.json("namespace", "list", dies)["free_bytes_with"]
    cli.json("namespace", "create", dies, "a", "--size=16MiB", "--isolation=channel")
    omniflash.create_namespace(dies, "b", "4MiB", isolation="die")
    omniflash.create_namespace(dies, "c", "4MiB", isolation="shared")
    made = omniflash.create_namespace(dies, "d", "4MiB")
    assert owned(made) == {
        "a": ("channel", 2, 6),
        "b": ("die", 0, 3),
        "c": ("shared", 0, 0),
        "d": ("none", 0, 0),
    }
    assert made == omniflash.list_namespaces(dies)
    with pytest.raises(omniflash.InputError, match=r"isolation 'die', since .*: 0 are free"):
        omniflash.create_namespace(dies, "e", 1, isolation="die")
    free = made["free_bytes_with"]["shared"]
    with pytest.raises(omniflash.InputError, match=f"{free} are free"):
        omniflash.create_namespace(dies, "e", free + 1, isolation="shared")

    def fill(name):
        with Client("socket", name) as client:
            for turn in range(3):
                data = random.Random(f"{name}{turn}").randbytes(4 * MIB)
                client.write(0, data)
        return data

    with serving(dies, "socket"), ThreadPoolExecutor() as pool:
        written = dict(zip("abcd", pool.map(fill, "abcd"), strict=True))
    for name, data in written.items():
        with omniflash.open_raw(dies, namespace=name, realtime=False) as drive:
            assert drive.read(0, 4 * MIB) == data
        cli.json("check", dies)
        left = omniflash.delete_namespace(dies, name)
    assert left["free_bytes_with"] == empty


def test_channels_are_refused_on_a_drive_that_holds_data_but_dies_are_not(dies):
    omniflash.create_namespace(dies, "old", "30MiB", isolation="shared")
    data = random.Random(1).randbytes(30 * MIB)
    with omniflash.open_raw(dies, namespace="old", realtime=False) as drive:
        drive.write(0, data)
    with pytest.raises(omniflash.InputError, match="while the drive holds no data: 0 are free"):
        omniflash.create_namespace(dies, "new", MIB, isolation="channel")
    omniflash.create_namespace(dies, "new", "15MiB", isolation="die")
    with omniflash.open_raw(dies, namespace="new", realtime=False) as drive:
        drive.write(0, data[: 15 * MIB])
    with omniflash.open_raw(dies, namespace="old", realtime=False) as drive:
        assert drive.read(0, 30 * MIB) == data


def test_the_fixed_layout_isolates_nothing_and_says_so(image):
    with pytest.raises(omniflash.InputError, match="fixed layout cannot isolate"):
        omniflash.create_namespace(image, "a", MIB, isolation="shared")
    with pytest.raises(omniflash.InputError, match="use channel, die, shared or none"):
        omniflash.create_namespace(image, "a", MIB, isolation="plane")
    listed = omniflash.list_namespaces(image)
    assert (list(owned(listed)), listed["free_bytes_with"]) == (["default"], {})


CHURN = """
import itertools, omniflash
for isolation in itertools.cycle(["die", "shared", "none"]):
    omniflash.create_namespace("dies.img", "brief", "3MiB", isolation)
    with omniflash.open_raw("dies.img", namespace="brief", realtime=False) as drive:
        assert drive.read(0, 1 << 20) == bytes(1 << 20)
        drive.write(0, b"x" * (1 << 20))
    print(flush=True)
    omniflash.delete_namespace("dies.img", "brief")
"""


def test_a_kill_while_tenants_change_harms_no_other_and_leaks_nothing(cli, dies):
    before = omniflash.create_namespace(dies, "kept", "8MiB", isolation="shared")
    with omniflash.open_raw(dies, namespace="kept", realtime=False) as drive:
        drive.write(0, b"k" * 8 * MIB)
    for turns in (1, 2, 3):
        with subprocess.Popen([sys.executable, "-c", CHURN], stdout=subprocess.PIPE) as churn:
            assert all(churn.stdout.readline() for _ in range(turns))
            churn.kill()
        if "brief" in owned(omniflash.list_namespaces(dies)):
            omniflash.delete_namespace(dies, "brief")
        with omniflash.open_raw(dies, namespace="kept", realtime=False) as drive:
            assert drive.read(0, 8 * MIB) == b"k" * 8 * MIB
        listed = omniflash.list_namespaces(dies)
        assert listed["namespaces"] == before["namespaces"]
        assert listed["free_bytes_with"]["die"] == before["free_bytes_with"]["die"] > 0
    cli.json("check", dies)
