"""`omniflash serve` with several images, and `omniflash array`."""

import os
import random
import shutil
import struct
import tarfile
from pathlib import Path

import pytest

import omniflash
from omniflash.drive.images import format_image
from omniflash.serving.nbd import serving
from tests.fixtures import make_array
from tests.host.serve.nbd.conftest import TINY
from tests.support.nbd import Client

FIXTURES = Path(make_array.__file__).parent


def blank(*names):
    for name in names:
        format_image(name, "small", TINY, raw=True)
    return list(names)


def contents(drives, count, *options):
    with serving(drives, "s", *options), Client("s") as client:
        return client.read(0, count)


def test_a_member_is_lost_replaced_and_then_refused_as_stale(cli):
    drives = blank("a", "b", "c", "d e")
    data = bytearray(random.Random(1).randbytes(1 << 20))
    with serving(drives[:3], "s"), Client("s") as client:
        client.write(0, bytes(data))
        assert cli.json("array", "fail", "s", "b")["state"] == "degraded"
        data[70_000:70_005] = b"later"
        client.write(70_000, b"later")
        assert client.read(0, len(data)) == data
        assert "add --overwrite" in cli("array", "replace", "s", "b", status=2).stderr
        status = cli.json("array", "replace", "s", "d e")
        assert (status["state"], status["members"][1]["drive"]) == (
            "healthy",
            os.path.abspath("d e"),
        )
    assert "b is stale" in cli("serve", "a", "b", "c", "--nbd", "s", status=2).stderr
    assert "member of an array" in cli("serve", "a", "--nbd", "s", status=2).stderr
    assert cli.json("array", "check", "c", "a", "d e")["wrong_rows"] == 0
    os.remove("a")
    assert contents(["d e", "c", "a"], len(data)) == data


@pytest.mark.parametrize("windows", ["static", "dynamic"])
def test_a_kill_with_writes_in_flight_and_a_member_lost_leaves_other_pages_alone(windows):
    drives = blank("a", "b", "c")
    rng = random.Random(2)
    old = [rng.randbytes(4096) for _ in range(128)]
    new = {page: rng.randbytes(4096) for page in rng.sample(range(128), 48)}
    options = ("--realtime", f"--gc-windows={windows}")
    with serving(drives, "s", *options) as server, Client("s") as client:
        client.write(0, b"".join(old))
        cookies = [client.start_write(page * 4096, data) for page, data in new.items()]
        client.finish(cookies[0])
        server.kill()
    old[next(iter(new))] = next(iter(new.values()))
    found = contents(drives[1:], 128 * 4096)
    for page, data in enumerate(old):
        assert found[page * 4096 : (page + 1) * 4096] in (data, new.get(page)), page


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("a b", "3 to 32 drives"),
        ("a b ./a", "the same drive"),
        ("a b missing", "missing: cannot open"),
        ("a b c --chunk 5000", "multiple of 4KiB"),
        ("a b c --overwrite z", "not one of the drives"),
        ("a --chunk 4KiB", "is for an array"),
    ],
)
def test_bad_input_names_its_cause_and_changes_no_drive(cli, arguments, cause):
    drives = blank("a", "b", "c")
    assert cause in cli("serve", *arguments.split(), "--nbd", "s", status=2).stderr
    assert sorted(os.listdir()) == drives


@pytest.mark.parametrize("without", [None, "0.img", "2.img"])
@pytest.mark.parametrize("version", [1, 2])
def test_an_array_of_each_format_opens_after_its_power_cut(without, version):
    with tarfile.open(FIXTURES / f"array-v{version}.tar.xz") as archive:
        for name in make_array.DRIVES:
            with open(name, "wb") as image:
                shutil.copyfileobj(archive.extractfile(name), image)
    drives = [name for name in make_array.DRIVES if name != without]
    for _ in range(2):  # the first brings it to the newest formats
        assert contents(drives, len(make_array.DATA)) == make_array.DATA


def test_the_superblock_is_as_the_manual_describes_it():
    drives = blank("a", "b", "c")
    with serving(drives, "s", "--chunk=8KiB"), Client("s") as client:
        stripes = client.size // (2 * 8192)
    with omniflash.open_raw("b") as member:
        fields = struct.unpack_from("<8sI4x16x24x2Q8I", member.read(0, 4096))
    assert fields == (b"OMNIARRY", 2, stripes, 0, 3, 2, 16, 1, 0b111, 0, 0, 0)
