import os
import random
import signal
import socket
import struct
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from omniflash.drive.health import check_image
from omniflash.drive.images import describe_image, format_image
from omniflash.serving import nvme
from tests.host.nvme import wire
from tests.host.nvme.wire import PAGE


@pytest.mark.parametrize("digests", [False, True])
def test_queues_see_each_others_writes_as_a_bytearray_would(serve, attach, digests):
    _, *queues = attach(serve(), queues=3, digests=digests)
    rng, model = random.Random(1), bytearray(64 * PAGE)
    for _ in range(60):
        queue, page, pages = rng.choice(queues), rng.randrange(56), rng.randint(1, 8)
        span = slice(page * PAGE, (page + pages) * PAGE)
        match rng.randrange(6):
            case 0:
                ranges = struct.pack("<IIQ", 0, pages, page)
                assert queue.run(wire.DEALLOCATE, 0, 4, source=ranges) == 0
                model[span] = bytes(pages * PAGE)
            case 1:
                assert queue.run(wire.WRITE_ZEROES, page, 0, pages - 1) == 0
                model[span] = bytes(pages * PAGE)
            case 2:
                assert queue.run(wire.FLUSH) == 0
            case _:
                model[span] = rng.randbytes(pages * PAGE)
                assert queue.write(page, bytes(model[span])) == 0
        assert rng.choice(queues).read(page, 8) == model[page * PAGE : (page + 8) * PAGE]


def test_discovery_identify_and_smart_describe_the_drive(serve, dial, attach, stack):
    format_image("same.img", "small", raw=True)
    target = serve("--nqn=nqn.2026-01.test:drive")
    discovery = dial(target)
    assert discovery.connect(wire.DISCOVERY) == 0
    discovery.enable()
    log = discovery.get(wire.GET_LOG, 511 << 16 | 0x70, length=2048)
    assert struct.unpack_from("<Q", log, 8) == (1,)
    port, name, host = (log[1024 + at :][:32].strip(b" \0").decode() for at in (32, 256, 512))
    assert (f"nvme-tcp://{host}:{port}", name) == (target.address, "nqn.2026-01.test:drive")
    assert host == "127.0.0.1"

    admin, queue = attach(target)
    assert admin.get(wire.IDENTIFY, 1, length=4096)[525] == 7  # a cache, and a Flush of all
    assert queue.run(wire.FLUSH, nsid=0xFFFFFFFF) == 0
    space = admin.get(wire.IDENTIFY, 0, length=4096)
    assert (
        struct.unpack_from("<Q", space)[0] << space[130]
        == (describe_image("same.img")["capacity_bytes"])
    )
    assert queue.write(0, bytes(500 * PAGE)) == 0
    queue.read(0, 250)
    smart = admin.get(wire.GET_LOG, 127 << 16 | 0x02, nsid=0xFFFFFFFF, length=512)
    assert (smart[0], smart[3]) == (0, 100)
    # Thousands of 512-byte units read and written, and then the commands.
    assert struct.unpack_from("<Q8xQ8xQ8xQ", smart, 32) == (2, 4, 1, 1)


def test_vendor_commands_compute_beside_the_flash(serve, attach):
    _, queue = attach(serve())
    text = b"".join(b"line %d\n" % (number % 50) for number in range(3000))[: 5 * PAGE]
    assert queue.write(9, text) == 0
    assert queue.run(wire.CHECKSUM, 9, 0, len(text) - 3) == 0
    assert queue.result == wire.crc32c(text[:-3])
    assert queue.run(wire.CHECKSUM, 10, 0, PAGE, wire.crc32c(text[:PAGE])) == 0
    assert queue.result == wire.crc32c(text[: 2 * PAGE])

    block = queue.get(wire.KERNEL, 9, dw2=3, dw3=len(text), length=len(text))[: queue.result]
    frame = bytes.fromhex("02214c18") + struct.pack("<I", len(block)) + block
    assert len(block) < 1000
    assert subprocess.run(["lz4", "-dc"], input=frame, capture_output=True).stdout == text


def test_bad_commands_get_nvmes_statuses_and_the_queue_goes_on(serve, attach):
    admin, queue = attach(serve())
    pages = struct.unpack_from("<Q", admin.get(wire.IDENTIFY, 0, length=4096))[0]
    page = bytes(PAGE)
    for status, opcode, words, fields in [
        (0x080, wire.READ, (pages, 0, 0), {"length": PAGE}),
        (0x080, wire.READ, (pages - 1, 0, 1), {"length": 2 * PAGE}),
        (0x080, wire.WRITE, (2**32 - 1, 2**32 - 1, 0), {"source": page}),
        (0x080, wire.WRITE, (0, 1 << 20, 0), {"source": page}),  # in bytes it wraps to zero
        (0x080, wire.DEALLOCATE, (0, 4), {"source": struct.pack("<IIQ", 0, 2, 2**64 - 1)}),
        (0x080, wire.CHECKSUM, (pages - 1, 0, PAGE + 1), {}),
        (0x080, wire.KERNEL, (pages,), {"dw2": 2, "dw3": 1, "length": 4}),
        (0x00F, wire.READ, (0, 0, 1), {"length": PAGE}),
        (0x00F, wire.DEALLOCATE, (1, 4), {"source": bytes(16)}),
        (0x00F, wire.WRITE, (0, 0, 1), {"source": page, "length": 2 * PAGE}),
        (0x016, wire.WRITE, (0,), {"source": page, "address": 2**64 - 1}),
        (0x011, wire.READ, (0,), {"length": PAGE, "kind": 0x40}),
        (0x002, wire.READ, (0, 0, 512), {"length": 513 * PAGE}),
        (0x00B, wire.READ, (0,), {"length": PAGE, "nsid": 2}),
        (0x001, 0x83 + 4 * 2, (), {}),  # the device's own command, with its card addresses
        (0x083, wire.GET, (0,), {"length": PAGE}),
        (0x083, wire.SUBMIT, (), {"source": bytes(64)}),
    ]:
        assert queue.run(opcode, *words, **fields) == status, (opcode, words)
    assert queue.read(pages - 1) == page


MALFORMED = {
    "text": b"GET / HTTP/1.1\r\n\r\n",
    "huge": struct.pack("<4BI", 4, 0, 72, 72, 2**32 - 1) + bytes(64),
    "short": struct.pack("<4BI", 4, 0, 72, 0, 8) + bytes(64),
    "offset": struct.pack("<4BI", 4, 0, 72, 8, 80) + bytes(72),
    "unasked": struct.pack("<4BIHHII4x", 6, 4, 24, 24, 28, 0, 999, 0, 4) + bytes(4),
    "greeting": struct.pack("<4BI120x", 0, 0, 128, 0, 128),
}


def test_a_malformed_or_stalled_peer_harms_no_other(serve, attach):
    target = serve()
    _, bystander = attach(target)
    _, stalled = attach(target)
    stalled.socket.sendall(stalled.pdu(wire.COMMAND, wire.command(wire.FLUSH))[:30])
    _, deaf = attach(target)
    for _ in range(30):
        deaf.send(wire.COMMAND, wire.command(wire.READ, 0, 0, 511, length=512 * PAGE))
    for name, message in MALFORMED.items():
        _, queue = attach(target)
        queue.socket.sendall(message)
        assert queue.receive()[0] == wire.TERMINATION, name
        assert queue.stream.read(1) == b""
        assert bystander.write(1, name.encode().ljust(PAGE)) == 0
        assert bystander.read(1).strip() == name.encode()


def test_data_that_fails_its_digest_is_not_written(serve, attach):
    _, queue = attach(serve(), digests=True)
    header = wire.command(wire.WRITE, length=PAGE, kind=1)
    queue.socket.sendall(queue.pdu(wire.COMMAND, header, b"a" * PAGE).replace(b"aaaa", b"abaa", 1))
    assert queue.finish() == 0x022
    assert queue.read(0) == bytes(PAGE)


def test_only_allowed_hosts_get_in_and_none_joins_anothers_controller(serve, dial, attach):
    target = serve(f"--allow-host={wire.HOST}", "--allow-host=nqn.2026-01.test:friend")
    for subsystem in (target.nqn, wire.DISCOVERY):
        stranger = dial(target)
        assert stranger.connect(subsystem, host="nqn.2026-01.test:stranger") == 0x184
        assert stranger.run(wire.IDENTIFY, 1, length=4096) == 0x00C
    attach(target)
    assert dial(target).connect(target.nqn, 2, 1, "nqn.2026-01.test:friend") == 0x182
    assert dial(target).connect(target.nqn, 2, 1) == 0


@contextmanager
def as_another_user():
    if os.geteuid() != 0:
        pytest.skip("only root can act as another user")
    os.seteuid(12345)
    try:
        yield
    finally:
        os.seteuid(0)


@pytest.mark.parametrize(
    ("options", "status"),
    [([], 0x184), (["--allow-anyone"], 0), ([f"--allow-host={wire.HOST}"], 0)],
)
def test_another_user_gets_in_on_loopback_only_if_allowed(serve, dial, attach, options, status):
    target = serve(*options)
    attach(target)
    for subsystem in (target.nqn, wire.DISCOVERY):
        with as_another_user():
            stranger = dial(target)
        assert stranger.connect(subsystem) == status


def test_a_peer_that_has_closed_its_socket_is_not_taken_for_root(serve, dial, attach, capfd):
    target = serve()
    attach(target)
    target.process.send_signal(signal.SIGSTOP)
    with as_another_user():
        early = dial(target, greet=False)
    names = struct.pack("<16xH238x256s256s256x", 0xFFFF, target.nqn.encode(), wire.HOST.encode())
    early.send(wire.IC_REQUEST, bytes(120))
    early.send(wire.COMMAND, wire.command(wire.FABRICS, 0, 31, length=1024, kind=1), names)
    early.close()
    target.process.send_signal(signal.SIGCONT)
    attach(target)
    assert "not known to be this user" in capfd.readouterr().err


def test_a_file_store_is_read_only_to_block_hosts(serve, attach):
    _, queue = attach(serve(raw=False))
    before = queue.read(0)
    assert queue.write(0, b"x" * PAGE) == queue.run(wire.WRITE_ZEROES) == 0x020
    assert queue.read(0) == before != bytes(PAGE)


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_answered_writes_outlive_the_target_and_are_recorded(serve, attach, stack, cli, stop):
    target = serve("--record=io.csv")
    _, queue = attach(target)
    data = random.Random(2).randbytes(40 * PAGE)
    assert queue.write(5, data) == 0
    target.process.send_signal(stop)
    assert target.process.wait() == (0 if stop == signal.SIGINT else -stop)
    assert check_image("drive.img")["clean"]
    assert cli.json("trace", "io.csv")["write_bytes"] == len(data)
    again = stack.enter_context(nvme.serving("drive.img", "--nvme-tcp=0"))
    assert again.nqn == target.nqn
    assert attach(again)[1].read(5, 40) == data


def test_an_array_is_one_namespace(stack, attach):
    images = [f"{name}.img" for name in "abc"]
    for image in images:
        format_image(image, "small", raw=True)
    _, queue = attach(stack.enter_context(nvme.serving(*images, "--nvme-tcp=0")))
    data = random.Random(3).randbytes(50 * PAGE)
    assert queue.write(7, data) == 0
    assert queue.read(7, 50) == data
    assert queue.run(wire.CHECKSUM, 7, 0, PAGE) == 0
    assert queue.result == wire.crc32c(data[:PAGE])


def test_a_background_queue_is_served_beside_a_foreground_one(serve, attach):
    target = serve("--background-host=nqn.2026-01.test:backup")
    _, foreground = attach(target)
    data = random.Random(4).randbytes(2 * PAGE)
    for page, low in enumerate([{"attributes": 3}, {"host": "nqn.2026-01.test:backup"}]):
        _, background = attach(target, **low)
        assert foreground.read(2 * page, 2) == bytes(2 * PAGE)
        assert background.write(2 * page, data) == 0
        assert foreground.read(2 * page, 2) == data


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "give either"),
        (["--nbd=s", "--nvme-tcp=0"], "give either"),
        (["--nbd=s", "--allow-host=nqn.a"], "needs --nvme-tcp"),
        (["--nvme-tcp=localhost:65536"], "is not HOST:PORT"),
        (["--nvme-tcp="], "is not HOST:PORT"),
        (["--nvme-tcp=::1"], "goes in brackets"),
        (["--nvme-tcp=me@localhost"], "is not HOST:PORT"),
        (["--nvme-tcp=0.0.0.0:0"], "--allow-anyone"),
        (["--nvme-tcp=[::]:0"], "--allow-anyone"),
        (["--nvme-rdma=0"], "--allow-anyone"),
        (["--nvme-tcp=0", "--allow-anyone", "--allow-host=nqn.a"], "only one"),
        (["--nvme-tcp=0", "--allow-host=laptop"], "show-hostnqn"),
        (["--nvme-tcp=0", "--background-share=0.01"], "0.1 to 0.9"),
    ],
)
def test_bad_usage_names_the_cure_and_replaces_no_trace(stack, cli, options, message):
    format_image("drive.img", "small", raw=True)
    Path("old.csv").write_text("kept")
    assert message in cli("serve", "drive.img", "--record=old.csv", *options, status=2).stderr
    assert Path("old.csv").read_text() == "kept"


def test_a_port_in_use_is_one_message(stack, cli):
    format_image("drive.img", "small", raw=True)
    taken = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
    port = taken.getsockname()[1]
    assert "in use" in cli("serve", "drive.img", f"--nvme-tcp={port}", status=1).stderr


@pytest.mark.skipif(os.path.isdir("/dev/infiniband"), reason="this machine has RDMA")
def test_no_rdma_device_names_the_cure(stack, cli):
    format_image("drive.img", "small", raw=True)
    serving = ("serve", "drive.img", "--nvme-rdma=0", "--allow-anyone")
    for arguments in (serving, ("ls", "nvme-rdma://127.0.0.1:9")):
        assert "rdma link add" in cli(*arguments, status=1).stderr


def test_the_benchmark_reads_from_both_servers(cli):
    options = (
        "--span=1MiB",
        "--requests=200",
        "--repeats=1",
        "--profile=small",
        "--depths",
        1,
        127,
    )
    document = cli.json("bench", "nvme", *options)
    assert document["clock"] == "wall"
    assert [cell["depth"] for cell in document["cells"]] == [1, 127]
    for cell in document["cells"]:
        assert sorted(cell["iops"]) == ["file", "omniflash"] and min(cell["iops"].values()) > 0
