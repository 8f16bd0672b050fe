"""One drive in several processes: through an owner in this process, and through the mount."""

import io
import multiprocessing
import os
import random
import shutil
import signal
import socket
import subprocess
import sys
import time

import numpy as np
import pytest

import omniflash
from omniflash.serving.sharing import addresses
from omniflash.serving.sharing.channel import Channel, memory_file, new_socket
from omniflash.serving.sharing.link import Link
from tests.host.nvme.wire import crc32c

TEXT = b"".join(b"line %d\n" % (number % 5000) for number in range(40_000))
BIG = random.Random(1).randbytes(9_000_001)
BASE = np.random.default_rng(1).integers(0, 256, (3000, 32), np.uint8)
NEAREST = np.argsort(((BASE[None].astype(int) - BASE[:3, None]) ** 2).sum(-1), kind="stable")[:, :5]
CRC = crc32c(TEXT)
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")


@pytest.fixture
def owner(image):
    with omniflash.open(image) as drive:
        drive.put("text", TEXT)
        drive.put("base.npy", BASE)
        yield drive


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def in_child(work, user=None):
    """Starts `work` in a forked child, which exits with 0 only if that returns."""
    if child := os.fork():
        return child
    status = 1
    try:
        if user:
            os.setgroups([777])
            os.setgid(user)
            os.setuid(user)
        work()
        status = 0
    except BaseException:
        sys.excepthook(*sys.exc_info())
    finally:
        os._exit(status)


def succeeds(child):
    return os.waitpid(child, 0)[1] == 0


def compute_everything(drive, place="auto"):
    packed, restored = io.BytesIO(), io.BytesIO()
    drive.compress("text", packed, place=place)
    drive.decompress(packed.getvalue(), restored)
    assert restored.getvalue() == TEXT
    assert (drive.knn("base.npy", BASE[:3], k=5, place=place).ids == NEAREST).all()
    assert drive.crc("text", place=place) == CRC
    assert drive.grep("line 4321", "text", place=place).lines == [b"line 4321"] * 8


def test_a_client_and_its_owner_see_each_others_unsynced_writes(image, owner):
    with omniflash.open(image) as client, client.open("a", "w+b") as file:
        file.write(BIG[:5_000_000])
        assert file.append(BIG[5_000_000:]) == 5_000_000
        assert owner.read("a") == client.read("a") == BIG
        with owner.open("a", "r+b") as same:
            same.pwrite(b"new", 7)
            assert file.pread(3, 7) == b"new"
        assert file.pread_into(bytearray(8_000_000), 7_000_000) == 2_000_001
        assert file.append(BIG) == len(BIG)
        client.mkdir("d")
        client.rename("a", "d/b")
        assert repr(client.stat("d/b")) == repr(owner.stat("d/b"))
        with pytest.raises(FileNotFoundError, match="missing"):
            client.open("missing")
        with pytest.raises(omniflash.InputError, match="leaves the drive"):
            client.stat("../x")


@pytest.mark.parametrize("tier", ["host", "storage"])
def test_long_reads_have_the_files_bytes_wherever_they_start_and_end(image, owner, tier):
    owner.put("big", BIG)
    mib = 1 << 20
    with omniflash.open(image) as client, client.open("big") as file:
        for offset in (0, 4097, len(BIG) - 2 * mib, len(BIG), 2 * len(BIG)):
            for size in (1, mib + 1, 2 * len(BIG)):
                file.move_to(tier)
                target, expected = bytearray(size), BIG[offset : offset + size]
                assert file.pread_into(target, offset) == len(expected)
                assert target == expected.ljust(size, b"\0")
                assert file.pread(size, offset) == expected


@pytest.mark.parametrize("change", ["write", "small_write", "truncate", "evict", "none"])
def test_a_page_that_changes_while_a_client_copies_it_is_read_again(
    image, owner, monkeypatch, change
):
    def change_and_copy(*arguments):
        if change == "write":
            file.pwrite(BIG[:100_000], 5000)
        elif change == "small_write":
            file.pwrite(b"new", 5000)
        elif change == "truncate":
            file.truncate(5000)
        elif change == "evict":
            file.move_to("storage")
        copies.append(copy(*arguments))
        return copies[-1]

    copy, copies = omniflash._core.copy_cached, []
    monkeypatch.setattr(omniflash._core, "copy_cached", change_and_copy)
    with omniflash.open(image) as client, owner.open("a", "w+b") as file:
        file.write(TEXT)
        assert client.read("a") == owner.read("a")
    assert copies == [change == "none"]


def test_a_client_computes_on_the_owners_card_and_caches(image, owner):
    with owner.open("text") as file:
        file.move_to("storage")
    with omniflash.open(image) as client:
        before, shares = owner.cache_stats().host_bytes, []
        crc = client.crc("text", place="device", explain=True, progress=shares.append)
        assert (crc, crc.report.device_bytes, shares[-1]) == (CRC, len(TEXT), 1)
        assert crc.report.explanations[0].cached["storage"] > 0
        assert owner.cache_stats().host_bytes == before
        compute_everything(client, "device")
        client.compress("text", "text.lz4")
        assert client.append_crc("log", b"123456789") == 0xE3069283
    assert owner.decompress("text.lz4", "again").bytes_out == len(TEXT)


def test_the_commands_reach_the_owner(cli, image, owner, tmp_path):
    cli("put", image, "-", "new", input="hello")
    assert owner.read("new") == b"hello"
    assert cli("get", image, "new", "-").stdout == "hello"
    assert [it["name"] for it in cli.json("ls", image)["files"]] == ["base.npy", "new", "text"]
    found = cli.json("crc", "--drive", image, "text")
    assert (found["crc32c"], found["clock"]) == (f"{CRC:08x}", "wall")
    live = cli.json("info", image)
    assert "in use by process" in cli("mount", image, tmp_path, status=1).stderr
    owner.close()
    closed = cli.json("info", image)
    assert live.keys() == closed.keys()
    for key in ("files", "used_bytes", "format_version", "capacity_bytes", "profile"):
        assert live[key] == closed[key]


def test_what_needs_a_card_of_its_own_is_still_refused(image, owner):
    for settings in ({"clock": "simulated"}, {"share": False}, {"cxl": True}):
        with pytest.raises(omniflash.Error, match="in use by process"):
            omniflash.open(image, **settings)


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_workers_use_a_drive_that_they_are_given(owner, method):
    with multiprocessing.get_context(method).Pool(2) as pool:
        assert pool.map(owner.read, ["text"] * 3) == [TEXT] * 3
        pool.starmap(owner.put, [(f"made/{number}", b"x") for number in range(4)])
    assert len(owner.listdir("made")) == 4


def test_a_forked_child_uses_the_drive_that_it_inherits(owner):
    assert succeeds(in_child(lambda: (owner.put("child", b"x"), compute_everything(owner))))
    assert owner.read("child") == b"x"


@pytest.mark.parametrize("kills", [12, pytest.param(200, marks=pytest.mark.slow)])
def test_clients_that_are_killed_or_stalled_harm_no_other_and_leak_nothing(image, owner, kills):
    def work():
        with omniflash.open(image) as drive, drive.replace("never") as draft:
            draft.write(TEXT)
            while True:
                compute_everything(drive)

    rng = random.Random(2)
    free, descriptors = owner.space().free_bytes, len(os.listdir("/proc/self/fd"))
    children = [in_child(work) for _ in range(3)]
    try:
        for _ in range(kills):
            compute_everything(owner)
            time.sleep(rng.random() * 0.02)
            os.kill(victim := children.pop(rng.randrange(3)), signal.SIGSTOP)
            children.append(in_child(work))
            try:
                compute_everything(owner)
            finally:
                os.kill(victim, signal.SIGKILL)
            assert os.waitpid(victim, 0)[1] == signal.SIGKILL  # and not a wrong answer
    finally:
        for child in children:
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
    eventually(lambda: owner.space().free_bytes == free)
    eventually(lambda: len(os.listdir("/proc/self/fd")) <= descriptors)


def test_a_client_gets_an_error_when_its_owner_dies_even_if_that_has_forked(image):
    script = (
        "import omniflash, os, sys\n"
        "drive = omniflash.open(sys.argv[1])\n"
        "drive.put('a', b'x'); print(flush=True); sys.stdin.readline()\n"
        "os.fork() and print(flush=True); sys.stdin.read()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([sys.executable, "-c", script, image], **pipes) as process:
        process.stdout.readline()
        with omniflash.open(image) as client:
            assert client.read("a") == b"x"
            process.stdin.write(b"\n")
            process.stdout.readline()
            process.kill()
            process.wait()
            for _ in range(2):
                with pytest.raises(omniflash.Error, match="owner has closed it or died"):
                    client.read("a")


def test_malformed_and_oversized_messages_are_refused_and_the_owner_goes_on(image, owner):
    address = addresses.of_image(image)
    for message in (b"\xff", b"[" * 30_000, b"x" * 100_000, b"{}", b'{"session": "guess"}'):
        channel = Channel(new_socket())
        channel.socket.connect(address.name)
        channel.receive()
        channel.socket.send(message)
        assert "error" in channel.receive().body
        channel.close()

    link = Link(address, "drive")
    text = {"file": link.call("open", "text", "read")}
    knn = [text, "name", 0, 4096, 0, 0, 32, 5, False, {"data": 0}, False]
    knn += [{"data": 1}, {"data": 1}, 0, 0]  # no mask and no lists
    requests = [["_changing", "a"], ["stat"], ["stat", 5], ["read", 99, 0, 1, True], [], 7]
    requests += [["read", text["file"], -1, 1, True], ["read", text["file"], 0, -1, True]]
    requests += [["write", text["file"], 0, 1], ["compute", "__init__", [], "auto", False, False]]
    for index, value in ((4, 9), (5, 9), (6, 0), (6, 2**31), (7, 0), (7, 2**31), (3, -1)):
        changed = [*knn[:index], value, *knn[index + 1 :]]
        requests.append(["compute", "knn", changed, "auto", False, False])
    huge = memory_file()
    os.ftruncate(huge, 1 << 40)
    reader, writer = os.pipe()
    attached = [(each, memory_file(bytes(32))) for each in requests]
    attached += [(["compute", "knn", knn, "auto", False, False], each) for each in (huge, reader)]
    for request, file in attached:
        with link.channel() as channel:
            channel.send(request, [file, memory_file()])
            assert "error" in channel.receive().body, request
    with link.channel() as channel:  # so those were refused for what was changed in them
        sound = ["compute", "knn", knn, "auto", False, False]
        channel.send(sound, [memory_file(bytes(32)), memory_file()])
        while "share" in (reply := channel.receive().body):
            pass
        assert "value" in reply
    os.close(writer)
    compute_everything(owner)


def test_the_mount_and_clients_see_each_others_changes_at_once(image, mounted):
    with mounted(image) as root, omniflash.open(image) as client:
        with open(root / "a", "w+b", buffering=0) as file:
            file.write(b"from the mount")
            assert client.read("a") == b"from the mount"
            with client.open("a", "r+b") as same:
                same.pwrite(b"FROM", 0)
                same.append(b"!")
                assert os.pread(file.fileno(), 99, 0) == b"FROM the mount!"
            client.put("a", b"replaced")
            assert (root / "a").read_bytes() == b"replaced"
            assert os.fstat(file.fileno()).st_nlink == 0
        client.rename("a", "b")
        assert not (root / "a").exists()
        (root / "d").mkdir()
        with omniflash.open(root / "d") as inner:
            inner.put("c", b"inner")
            assert inner.listdir() == ["c"]
        assert (root / "d/c").read_bytes() == b"inner"


def test_a_path_inside_the_mount_is_computed_on_its_drive_as_top_shows(cli, image, mounted):
    from omniflash.drive.watching import between

    with mounted(image, "--host-cache=0", "--device-cache=0") as root:
        (root / "text").write_bytes(TEXT)
        link = Link(addresses.of_image(image), "drive")
        before = link.call("status")
        crc = omniflash.crc(root / "text", place="device", clock="simulated")
        assert (crc, crc.report.clock) == (CRC, "wall")
        seen = between(before, link.call("status"))
        assert seen["placed"] == {"host_bytes": 0, "device_bytes": len(TEXT)}
        assert seen["card_reads"] == 0  # as the mount's would be counted, had the data come by it
        cli("compress", root / "text", root / "text.lz4")
        before = link.call("status")
        restored = subprocess.run(["lz4", "-dc", root / "text.lz4"], capture_output=True).stdout
        assert restored == TEXT
        seen = between(before, link.call("status"))
        assert seen["shares"]["misses"] == 1
        assert 0 < seen["card_read_us"]["p50"] <= seen["card_read_us"]["max"]
        assert cli.json("top", root, "--interval=0.01")["clients"] == 1
        assert "free blocks" in cli("top", image, "--interval=0.01").stdout
    assert "no process shares" in cli("top", image, status=1).stderr


@needs_root
def test_another_user_is_refused(image, owner):
    address = addresses.of_image(image)

    def work():
        with pytest.raises(omniflash.Error, match="another user"):
            Link(address, "drive").session()

    assert succeeds(in_child(work, 1234))


@needs_root
def test_with_allow_other_permissions_hold_on_every_route(image, mounted, monkeypatch):
    modes = {"open": 0o644, "secret": 0o600, "ours": 0o640, "closed/inside": 0o644}

    def work():
        with omniflash.open(image.name) as drive:
            assert drive.crc("open") == drive.crc("ours") == CRC
            assert drive.read("open") == TEXT
            with open("/proc/self/maps") as maps:
                assert "omniflash-cache" not in maps.read()
            for attempt in (
                *(
                    lambda it=it: drive.read(it)
                    for it in ("secret", "closed/inside", "d/../secret")
                ),
                lambda: drive.crc("secret"),
                lambda: drive.grep("line", "secret"),
                lambda: drive.listdir("closed"),
                lambda: drive.stat("closed/inside"),
                lambda: drive.open("open", "r+b"),
                lambda: drive.put("new", b""),
                lambda: drive.remove("open"),
                lambda: drive.rename("secret", "moved"),
                lambda: drive.run_kernel(2, "open"),
                lambda: open(image.name, "rb"),  # noqa: SIM115
                lambda: open(f"{root.name}/secret", "rb"),  # noqa: SIM115
                lambda: omniflash.crc(f"{root.name}/secret"),
            ):
                with pytest.raises(PermissionError):
                    attempt()

    image.parent.chmod(0o755)
    monkeypatch.chdir(image.parent)
    omniflash.crc(b"so that the child need import nothing")
    with mounted(image, "--allow-other") as root:
        (root / "closed").mkdir(0o700)
        for name, mode in modes.items():
            (root / name).write_bytes(TEXT)
            (root / name).chmod(mode)
        os.chown(root / "ours", 0, 777)
        assert succeeds(in_child(work, 1234))


@needs_root
def test_a_strangers_socket_is_not_taken_for_the_owner(image):
    address, (ready, told) = addresses.of_image(image), socket.socketpair()

    def listen():
        listener = new_socket()
        listener.bind(address.name)
        listener.listen()
        told.send(b".")
        with listener.accept()[0] as connection:
            assert connection.recv(99) == b""

    child = in_child(listen, 1234)
    told.close()
    ready.recv(1)
    with omniflash.open(image) as drive:
        drive.put("a", b"private")
    assert succeeds(child)


@pytest.mark.slow
def test_fio_verifies_through_the_mount_while_clients_compute_and_are_killed(image, mounted):
    if not shutil.which("fio"):
        pytest.skip("needs fio, which `make test-mount` installs")

    def work():
        with omniflash.open(image) as drive:
            while True:
                compute_everything(drive)

    rng = random.Random(3)
    with mounted(image) as root:
        (root / "text").write_bytes(TEXT)
        np.save(root / "base.npy", BASE)
        job = ["fio", "--name=job", f"--directory={root}", "--rw=randwrite", "--size=1M"]
        job += ["--verify=crc32c", "--verify_state_save=0", "--direct=1", "--output-format=terse"]
        children, fio = [in_child(work) for _ in range(4)], None
        try:
            for _ in range(200):
                if fio is None or fio.poll() is not None:
                    assert fio is None or fio.returncode == 0
                    fio = subprocess.Popen(job, stdout=subprocess.DEVNULL)
                time.sleep(rng.random() * 0.2)
                os.kill(victim := children.pop(rng.randrange(4)), signal.SIGKILL)
                assert os.waitpid(victim, 0)[1] == signal.SIGKILL
                children.append(in_child(work))
            assert fio.wait() == 0
        finally:
            for child in children:
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)
        with omniflash.open(image) as drive:
            compute_everything(drive)
