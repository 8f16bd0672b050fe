"""Closed and non-blocking streams, and text that would steer a terminal."""

import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import pytest

import omniflash

COMMAND = [sys.executable, "-m", "omniflash"]
DATA = os.urandom(300_000)


def shell(line, **options):
    command = ["sh", "-c", f'exec "$@" {line}', "sh", *COMMAND]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("put drive.img - x <&-", b"standard input: is closed"),
        ("crc /dev/stdin <&-", b"/dev/stdin: "),
        ("get drive.img x - >&-", b"standard output: is closed"),
        ("--help >/dev/full", b"standard output: No space"),
        ("get drive.img x - >>drive.img", b"the image itself"),
    ],
)
def test_a_stream_that_cannot_be_used_is_an_error(image, line, message):
    with omniflash.open(image) as drive:
        drive.put("x", b"kept")
    with shell(line) as child:
        said = child.communicate()[1]
    assert child.returncode in (1, 2)
    assert message in said and said.count(b"\n") == 1
    with omniflash.open(image) as drive:
        assert drive.read("x") == b"kept"


def test_with_standard_error_closed_a_message_does_not_go_to_standard_output():
    with shell("crc missing 2>&-") as child:
        assert child.communicate()[0] == b""
    assert child.returncode == 2


def test_a_servers_warning_does_not_reach_its_image(image):
    with omniflash.open(image) as drive:
        drive.put("x", b"kept")
    with shell("serve drive.img --nvme-tcp 127.0.0.1:0 2>&-") as server:
        port = int(server.stdout.readline().split(b"127.0.0.1:")[1].split()[0])
        with socket.create_connection(("127.0.0.1", port)) as peer, peer.makefile("rb") as reply:
            peer.sendall(b"not NVMe\n" * 20)
            with suppress(ConnectionError):
                reply.read()
        server.terminate()
    with omniflash.open(image) as drive:
        assert drive.read("x") == b"kept"


def drip(descriptor):
    with open(descriptor, "wb", buffering=0) as pipe:
        for start in range(0, len(DATA), 50_000):
            time.sleep(0.02)
            pipe.write(DATA[start : start + 50_000])


def sip(descriptor, got):
    with open(descriptor, "rb", buffering=0) as pipe:
        while piece := pipe.read(50_000):
            got += piece
            time.sleep(0.01)


@pytest.mark.parametrize("buffering", [0, -1])
def test_a_program_waits_for_non_blocking_pipes(image, buffering):
    (source, feed), (drain, sink), got = os.pipe(), os.pipe(), bytearray()
    os.set_blocking(source, False)
    os.set_blocking(sink, False)
    threads = [threading.Thread(target=drip, args=[feed])]
    threads.append(threading.Thread(target=sip, args=[drain, got]))
    with omniflash.open(image) as drive:
        for thread in threads:
            thread.start()
        with open(source, "rb", buffering) as file, open(sink, "wb", buffering) as target:
            assert drive.put("x", file) == drive.get("x", target) == len(DATA)
    for thread in threads:
        thread.join()
    assert got == DATA


def test_a_command_waits_for_non_blocking_pipes():
    (source, feed), (drain, sink), got = os.pipe(), os.pipe(), bytearray()
    os.set_blocking(source, False)
    os.set_blocking(sink, False)
    with subprocess.Popen([*COMMAND, "compress", "-", "-"], stdin=source, stdout=sink) as child:
        os.close(source)
        os.close(sink)
        drip(feed)
        sip(drain, got)
    assert child.returncode == 0
    omniflash.decompress(got, "out")
    assert Path("out").read_bytes() == DATA


@pytest.mark.parametrize(
    "words",
    [
        "crc NAME",
        "compress NAME NAME.lz4",
        "decompress NAME out",
        "get drive.img NAME out",
        "info NAME",
        "serve NAME --nbd x.sock",
        "ls drive.img x NAME",
    ],
)
def test_a_name_never_steers_the_terminal(image, words):
    name = "a\x1b[31m\x1b]0;title\a\r\x9b2Jb"
    Path(name).write_text("hi")
    command = [*COMMAND, *(word.replace("NAME", name) for word in words.split())]
    shown = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout
    assert b"\\x1b[31m" in shown
    assert not set(shown.decode()) & set("\x1b\a\r\x9b")


def test_a_name_that_is_not_utf8_can_be_in_an_error(cli):
    Path(name := os.fsdecode(b"\xfe")).write_text("hi")
    assert r"\udcfe: not an omniflash image" in cli("info", name, status=2).stderr
