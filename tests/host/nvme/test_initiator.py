import random
import select
import socket
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest

import omniflash
from omniflash.drive.health import check_image
from omniflash.drive.images import format_image
from omniflash.serving import nvme
from tests.host.nvme import wire
from tests.host.nvme.wire import PAGE


class Relay:
    """Passes connections on to a target. `tamper` sees each piece, and returns None to cut all."""

    def __init__(self, stack, target, tamper=lambda data, inbound: data):
        self.listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        self.address = f"nvme-tcp://127.0.0.1:{self.listener.getsockname()[1]}"
        self.port, self.tamper = urlsplit(target.address).port, tamper
        self.partners, self.inbound, self.returned_bytes, self.running = {}, set(), 0, True
        thread = threading.Thread(target=self.work)
        thread.start()
        stack.callback(thread.join)
        stack.callback(setattr, self, "running", False)

    def work(self):
        while self.running:
            for ready in select.select([self.listener, *self.partners], [], [], 0.05)[0][:1]:
                self.accept() if ready is self.listener else self.forward(ready)
        self.cut(list(self.partners))

    def accept(self):
        near, far = self.listener.accept()[0], socket.create_connection(("127.0.0.1", self.port))
        for end in (near, far):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.partners |= {near: far, far: near}
        self.inbound.add(near)

    def forward(self, end):
        with suppress(ConnectionError):
            if data := end.recv(1 << 16):
                if (data := self.tamper(data, end in self.inbound)) is None:
                    return self.cut(list(self.partners))
                self.returned_bytes += len(data) * (end not in self.inbound)
                return self.partners[end].sendall(data)
        self.cut([end, self.partners[end]])

    def cut(self, ends):
        for end in ends:
            del self.partners[end]
            end.close()


def nearest(base, queries, k):
    distances = ((base[None].astype(int) - queries[:, None]) ** 2).sum(-1)
    return np.argsort(distances, kind="stable")[:, :k]


def test_the_runtime_gives_the_same_answers_wherever_it_computes(serve):
    target, rng = serve(raw=False), np.random.default_rng(1)
    base, queries = (rng.integers(0, 256, (rows, 64), np.uint8) for rows in (3000, 3))
    text = b"".join(b"row %d\n" % (number % 999) for number in range(20_000))
    with omniflash.open(target.address) as drive:
        drive.put("base.npy", base)
        drive.put("text", text)
        for place in ("host", "device", "auto"):
            ids, _ = drive.knn("base.npy", queries, k=5, place=place)
            assert (ids == nearest(base, queries, 5)).all()
            assert drive.crc("text", place=place) == wire.crc32c(text)
            drive.compress("text", "text.lz4", place=place)
            frame = drive.read("text.lz4")
            assert subprocess.run(["lz4", "-dc"], input=frame, capture_output=True).stdout == text
            found = drive.grep("row 99$", "text.lz4", place=place)
            assert found.matches == text.count(b"row 99\n") and not found.report.notes
    target.process.terminate()
    assert target.process.wait() == 0
    with omniflash.open("drive.img") as drive:
        assert drive.read("text") == text


def test_only_the_result_crosses_the_network(serve, stack):
    relay = Relay(stack, serve(raw=False))
    data = random.Random(1).randbytes(4 << 20)
    with omniflash.open(relay.address, host_cache=0, device_cache=0) as drive:
        drive.put("data", data)
        returned = {}
        for place in ("device", "host"):
            before = relay.returned_bytes
            drive.crc("data", place=place)
            returned[place] = relay.returned_bytes - before
        assert returned["device"] < len(data) / 100 and returned["host"] >= len(data)


def test_omnidynamic_measures_the_network_as_its_link(serve, stack):
    def delay_data(data, inbound):
        time.sleep(0.05 * (len(data) > PAGE and not inbound))
        return data

    with omniflash.open(Relay(stack, serve(raw=False), delay_data).address, host_cache=0) as drive:
        drive.put("data", bytes(4 * PAGE))
        with drive.open("data") as file:
            file.move_to("device")
            drive.crc(file, place="host")
            (made,) = drive.crc(file, place="dynamic", explain=True).report.explanations
        assert made.cached["device"] == 4 * PAGE
        assert made.host.link_us >= 50_000 and made.device.link_us == 0


@pytest.mark.parametrize("fault", ["cut", "flipped bit"])
def test_faults_on_the_network_lose_nothing(serve, stack, fault):
    rng, faults, armed = random.Random(2), [], threading.Event()

    def tamper(data, inbound):
        if not armed.is_set() or len(data) < 2 * PAGE or len(faults) == 12 or rng.random() > 0.15:
            return data
        faults.append(inbound)
        return None if fault == "cut" else data[:PAGE] + bytes([data[PAGE] ^ 4]) + data[PAGE + 1 :]

    target = serve(raw=False)
    files = {f"file{index}": random.Random(index).randbytes(200_000) for index in range(12)}
    with omniflash.open(Relay(stack, target, tamper).address, host_cache=0) as drive:
        armed.set()

        def store_and_read(name):
            drive.put(name, files[name])
            return drive.read(name)

        with ThreadPoolExecutor(3) as pool:
            assert list(pool.map(store_and_read, files)) == list(files.values())
    assert len(faults) >= 3
    target.process.kill()
    target.process.wait()
    assert check_image("drive.img")["clean"]
    with omniflash.open("drive.img") as drive:
        assert {name: drive.read(name) for name in drive.listdir()} == files


def test_a_lost_target_is_an_error_and_what_was_stored_stays(serve):
    target = serve(raw=False)
    drive = omniflash.open(f"{target.address}?reconnect=0.3")
    drive.put("kept", b"kept")
    target.process.kill()
    target.process.wait()
    with pytest.raises(omniflash.Error, match=r"nvme-tcp://.*the drive is lost"):
        drive.put("late", b"late")
    with suppress(omniflash.Error, OSError):
        drive.close()
    with omniflash.open("drive.img") as local:
        assert local.listdir() == ["kept"]


def test_one_program_at_a_time_holds_the_drive(serve):
    address = serve(raw=False).address
    with omniflash.open(address), pytest.raises(omniflash.Error, match="another program"):
        omniflash.open(address)
    with omniflash.open(address) as drive:
        assert drive.listdir() == []


def test_opening_waits_for_a_target_that_is_busy(serve, attach):
    target = serve(raw=False)
    controllers = [attach(target, queues=0)[0] for _ in range(16)]
    threading.Timer(0.5, controllers[0].close).start()
    with omniflash.open(target.address) as drive:
        assert drive.listdir() == []


def test_commands_take_an_address(serve, cli):
    address = serve(f"--allow-host={wire.HOST}", raw=False).address
    assert "--allow-host nqn." in cli("ls", address, status=2).stderr
    address += f"?hostnqn={wire.HOST}&priority=background"
    Path("note").write_bytes(b"123456789")
    cli("put", address, "note", "note")
    result = cli.json("crc", "note", "--drive", address, "--place=device")
    assert (result["crc32c"], result["clock"]) == ("e3069283", "wall")
    assert result["placed"]["device_bytes"] == 9
    assert cli("get", address, "note", "-").stdout == "123456789"
    for command in ("info", "check", "format"):
        assert "target's machine" in cli(command, address, status=2).stderr


def test_bad_addresses_name_the_cause(serve, stack):
    address = serve().address
    for text, message in [
        (address, "block device"),
        (f"{address}?speed=1", "no option is called 'speed'"),
        (f"{address}?reconnect=nan", "reconnect is"),
        ("nvme-tcp://", "HOST:PORT"),
    ]:
        with pytest.raises(omniflash.InputError, match=message):
            omniflash.open(text)
    with pytest.raises(omniflash.InputError, match="wall time"):
        omniflash.open(address, clock="simulated")
    deaf = stack.enter_context(socket.socket())
    deaf.bind(("127.0.0.1", 0))
    with pytest.raises(omniflash.Error, match="cannot connect"):
        omniflash.open(f"nvme-tcp://127.0.0.1:{deaf.getsockname()[1]}")


@pytest.fixture
def members(stack):
    for name in "abc":
        format_image(name, "small", ["blocks_per_plane=32", "pages_per_block=16"], raw=True)
    return [stack.enter_context(nvme.serving(name, "--nvme-tcp=0")) for name in "abc"]


def test_an_array_does_not_start_without_a_member_that_is_in_use(members, attach, cli):
    addresses = [member.address for member in members]
    with nvme.serving(*addresses, "--nvme-tcp=0"):
        pass
    (holder,) = attach(members[1], queues=0)
    assert holder.run(wire.LEASE, 1, 2, 3, 4, 16) == 0
    assert "another program" in cli("array", "status", *addresses, status=1).stderr


def test_an_array_of_remote_drives_outlives_one(members, stack, attach):
    addresses = [f"{member.address}?reconnect=0" for member in members]
    _, queue = attach(stack.enter_context(nvme.serving(*addresses, "--nvme-tcp=0")))
    first, second = (random.Random(seed).randbytes(100 * PAGE) for seed in (1, 2))
    assert queue.write(0, first) == 0
    members[1].process.kill()
    assert queue.write(100, second) == 0
    assert queue.read(0, 200) == first + second
