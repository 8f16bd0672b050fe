"""How `omniflash serve` starts, refuses and stops."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import omniflash.cli
from omniflash.drive.images import format_image
from omniflash.serving import nbd
from omniflash.serving.nbd import serving
from tests.support.nbd import Client


def refusal(cli, *arguments, status=2):
    result = cli("serve", *arguments, status=status)
    assert result.stdout == ""
    assert result.stderr.startswith("omniflash: error: ")
    assert result.stderr.count("\n") == 1
    return result.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("missing.img --nbd s", "missing.img: cannot open"),
        ("notes --nbd s", "not an omniflash image"),
        ("files.img --nbd s --record notes", "format --raw"),
        ("drive.img --nbd s --policy fastest", "ttflash"),
        ("drive.img files.img --nbd s", "files.img: holds a file store"),
        ("drive.img --nbd notes", "is not a socket"),
        ("drive.img --nbd nowhere/s", "no directory nowhere"),
        (f"drive.img --nbd {'s' * 120}", "too long"),
        ("drive.img --nbd s --record ./drive.img", "would overwrite the image"),
        ("drive.img --nbd s --record nowhere/t.csv", "cannot write the trace"),
    ],
)
def test_bad_input_is_one_line_with_status_2_and_leaves_nothing(cli, image, arguments, cause):
    Path("notes").write_text("precious")
    format_image("files.img", "small")
    assert cause in refusal(cli, *arguments.split())
    assert sorted(os.listdir()) == ["drive.img", "files.img", "notes"]
    assert Path("notes").read_text() == "precious"


def test_a_running_server_keeps_its_image_its_socket_and_its_trace(cli, image, capfd):
    format_image("other.img", "small", raw=True)
    with serving(image, "s", "--record=t.csv") as server:
        busy = refusal(cli, image, "--nbd", "other", "--record=t.csv", status=1)
        assert f"in use by process {server.pid}" in busy
        assert "in use by a running server" in refusal(cli, "other.img", "--nbd", "s", status=1)
        with Client("s") as client:
            assert client.read(0, 1) == b"\0"
    assert Path("t.csv").read_text().count("\n") == 2
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_it_cleanly_while_a_client_idles(image, stop):
    with serving(image, "s") as server, Client("s") as client:
        client.write(0, b"x")
        server.send_signal(stop)
        assert server.wait(60) == 0
    assert os.listdir() == [image]


def test_under_nohup_it_outlasts_a_hangup(image):
    command = ["nohup", sys.executable, "-m", "omniflash", "serve", image, "--nbd=s"]
    with nbd.child(command) as server:
        assert server.stdout.readline()
        server.send_signal(signal.SIGHUP)
        with pytest.raises(subprocess.TimeoutExpired):
            server.wait(0.5)
        with Client("s") as client:
            assert client.read(0, 1) == b"\0"
    assert server.returncode == 0


def test_it_listens_only_on_its_socket_and_says_where(image, monkeypatch):
    deep = Path("d" * 120)
    deep.mkdir()
    Path(image).rename(deep / "a=b $x.img")
    monkeypatch.chdir(deep)
    command = [sys.executable, "-m", "omniflash", "serve", "a=b $x.img", "--nbd", "a b", "--json"]
    with nbd.child(command) as server:
        said = json.loads(server.stdout.read())
        assert (said["pid"], said["uri"]) == (server.pid, "nbd+unix:///?socket=a%20b")
        held = (os.readlink(path) for path in Path(f"/proc/{server.pid}/fd").iterdir())
        assert sum(name.startswith("socket:") for name in held) == 1
        with Client("a b") as client:
            assert client.read(0, 1) == b"\0"


def test_a_missing_nbdkit_or_plugin_names_the_package(image, monkeypatch, capsys, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert omniflash.cli.main(["serve", image, "--nbd", "s"]) == 1
    assert "`apt install nbdkit`" in capsys.readouterr().err
    monkeypatch.setattr(nbd, "PLUGIN", tmp_path / "absent.so")
    assert omniflash.cli.main(["serve", image, "--nbd", "s"]) == 1
    assert "nbdkit-plugin-dev" in capsys.readouterr().err
