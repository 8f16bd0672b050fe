import lzma
import random
import subprocess
import sys
from pathlib import Path

import pytest

import omniflash
from omniflash.serving.nbd import serving
from tests.support.nbd import Client

MIB = 1 << 20
FIXTURES = Path(__file__).parents[3] / "fixtures"


def names_in(document):
    return {row["name"]: row["size_bytes"] for row in document["namespaces"]}


def test_each_namespace_is_an_export_and_a_new_one_reads_as_zeros(cli, image):
    for name in "abc":
        made = cli.json("namespace", "create", image, name, "--size=2MiB")
    assert names_in(made) == dict.fromkeys("abc", 2 * MIB)
    data = {name: random.Random(name).randbytes(2 * MIB) for name in "abc"}
    with serving(image, "socket"):
        for name in data:
            with Client("socket", name) as client:
                client.write(0, data[name])
                with pytest.raises(OSError):
                    client.read(client.size - 1, 2)
        for name in ("", "default", "d"):
            with pytest.raises(OSError):
                Client("socket", name)

    free = cli.json("namespace", "delete", image, "b")["free_bytes"]
    assert free == made["free_bytes"] + 2 * MIB
    with pytest.raises(omniflash.InputError, match=f"{free} are free"):
        omniflash.create_namespace(image, "rest", free + 1)
    omniflash.create_namespace(image, "rest", free)
    with omniflash.open_raw(image, namespace="rest", realtime=False) as rest:
        assert rest.read(0, rest.size) == bytes(free)
        rest.write(2 * MIB - 3, b"across")  # its first two chunks are not beside its third
    with serving(image, "socket"):
        for name, expected in (("a", data["a"]), ("c", data["c"])):
            with Client("socket", name) as client:
                assert client.read(0, client.size) == expected
        with Client("socket", "rest") as client:
            assert client.read(2 * MIB - 4, 8) == b"\0across\0"
    with pytest.raises(omniflash.InputError, match="name one with namespace="):
        omniflash.open_raw(image)


def test_a_renamed_namespace_keeps_its_id_and_its_data(cli, image):
    with pytest.raises(omniflash.InputError, match="never divided"):
        omniflash.rename_namespace(image, "default", "a")
    for name in ("first", "second"):
        omniflash.create_namespace(image, name, MIB)
    with omniflash.open_raw(image, namespace="second", realtime=False) as drive:
        drive.write(0, b"mine")
    for name, cause in (("first", "already called"), ("a b", "name is 1 to 40")):
        with pytest.raises(omniflash.InputError, match=cause):
            omniflash.rename_namespace(image, "second", name)
    listed = cli.json("namespace", "rename", image, "second", "b")["namespaces"]
    assert [(row["id"], row["name"]) for row in listed] == [(1, "first"), (2, "b")]
    with omniflash.open_raw(image, namespace="b", realtime=False) as drive:
        assert drive.read(0, 4) == b"mine"


def test_one_write_before_a_kill_keeps_a_drive_from_being_divided(image):
    with serving(image, "socket") as server, Client("socket") as client:
        client.write(5 * MIB, b"mine")
        server.kill()
    with pytest.raises(omniflash.InputError, match="0 bytes are free"):
        omniflash.create_namespace(image, "a", MIB)
    with omniflash.open_raw(image, namespace="default") as drive:
        assert drive.read(5 * MIB, 4) == b"mine"
    omniflash.delete_namespace(image, "default")
    omniflash.create_namespace(image, "a", 6 * MIB)
    with omniflash.open_raw(image, namespace="a", realtime=False) as drive:
        assert drive.read(0, drive.size) == bytes(6 * MIB)


def test_an_image_of_the_release_is_one_namespace(cli):
    Path("old.img").write_bytes(lzma.decompress((FIXTURES / "image-v1.img.xz").read_bytes()))
    capacity = omniflash.describe_image("old.img")["capacity_bytes"]
    listed = cli.json("namespace", "list", "old.img")
    assert (names_in(listed), listed["free_bytes"]) == ({"default": capacity}, 0)
    with pytest.raises(omniflash.InputError, match="holds files"):
        omniflash.delete_namespace("old.img", "default")


@pytest.mark.parametrize("name", ["", "-a", "a b", "a,b", "é", "a" * 41, "taken"])
def test_a_bad_name_changes_nothing(image, name):
    before = omniflash.create_namespace(image, "taken", 1)
    with pytest.raises(omniflash.InputError, match=r"name is 1 to 40|already called"):
        omniflash.create_namespace(image, name, MIB)
    assert omniflash.list_namespaces(image) == before


CHURN = """
import itertools, omniflash
for turn in itertools.count():
    omniflash.create_namespace("drive.img", "brief", "3MiB")
    with omniflash.open_raw("drive.img", namespace="brief", realtime=False) as drive:
        assert drive.read(0, 1 << 16) == bytes(1 << 16)
        drive.write(0, b"x" * (1 << 16))
    print(flush=True)
    omniflash.delete_namespace("drive.img", "brief")
"""


def test_a_kill_while_namespaces_change_harms_no_other(image):
    omniflash.create_namespace(image, "kept", MIB)
    with omniflash.open_raw(image, namespace="kept", realtime=False) as drive:
        drive.write(0, b"k" * MIB)
    for turns in (1, 2, 3):
        with subprocess.Popen([sys.executable, "-c", CHURN], stdout=subprocess.PIPE) as churn:
            assert all(churn.stdout.readline() for _ in range(turns))
            churn.kill()
        if "brief" in names_in(omniflash.list_namespaces(image)):
            omniflash.delete_namespace(image, "brief")
        with omniflash.open_raw(image, namespace="kept", realtime=False) as drive:
            assert drive.read(0, MIB) == b"k" * MIB
