"""An output never replaces its own input or an image in use, however it is spelled."""

import os
from pathlib import Path

import pytest

import omniflash
from omniflash import InputError


@pytest.fixture(params=["same", "dots", "symlink", "hard link", "descriptor"])
def alias(request):
    """Gives another name for a file."""
    opened = []

    def spell(name):
        if request.param == "symlink":
            os.symlink(name, "alias")
        elif request.param == "hard link":
            os.link(name, "alias")
        elif request.param == "descriptor":
            opened.append(os.open(name, os.O_WRONLY | os.O_APPEND))
            return f"/dev/fd/{opened[-1]}"
        else:
            return name if request.param == "same" else f"../{Path.cwd().name}/./{name}"
        return "alias"

    yield spell
    for descriptor in opened:
        os.close(descriptor)


def test_an_operation_does_not_replace_its_source(alias):
    Path("in").write_bytes(b"kept")
    target = alias("in")
    with omniflash.open() as drive, open("in", "rb") as opened, open("in", "ab") as appending:
        for source, out in ("in", target), (opened, target), ("in", appending):
            with pytest.raises(InputError, match="the input itself"):
                drive.compress(source, out)
    assert Path("in").read_bytes() == b"kept"


def test_nothing_replaces_an_open_image(image, alias):
    Path("in").write_bytes(b"other")
    target = alias(image.name)
    with omniflash.open(image) as drive:
        drive.put("x", b"kept")
        with pytest.raises(InputError, match="in use"):
            drive.get("x", target)
        with pytest.raises(InputError, match="in use"):
            omniflash.compress("in", target)
    with omniflash.open(image) as drive:
        assert drive.read("x") == b"kept"


@pytest.mark.parametrize("kind", ["image", "directory"])
def test_a_name_on_a_drive_is_known_however_it_is_spelled(image, kind):
    with omniflash.open(image if kind == "image" else ".") as drive:
        drive.put("d/x", b"kept")
        for target in "d/x", "/d//x", "./d/x":
            with pytest.raises(InputError, match="the input itself"):
                drive.compress("d/x", target)
        if kind == "directory":
            with pytest.raises(InputError, match="the input itself"):
                drive.get("d/x", "d/x")
        assert drive.read("d/x") == b"kept"


def test_the_dictionary_and_standard_input_are_inputs_too(cli):
    Path("in").write_bytes(b"kept")
    omniflash.compress("in", "in.lz4")
    cli("decompress", "in.lz4", "./in", "--dictionary", "in", status=2)
    with open("in") as redirected:
        cli("compress", "-", "in", stdin=redirected, status=2)
    assert Path("in").read_bytes() == b"kept"


@pytest.mark.parametrize("protocol", [("--nbd", "b.sock"), ("--nvme-tcp", "127.0.0.1:0")])
def test_a_recording_does_not_replace_an_image_that_another_process_has_open(cli, image, protocol):
    omniflash.format_image("b.img", "small", raw=True)
    with omniflash.open(image) as drive:
        drive.put("x", b"kept")
        assert "in use" in cli("serve", "b.img", *protocol, "--record", image, status=2).stderr
    with omniflash.open(image) as drive:
        assert drive.read("x") == b"kept"
