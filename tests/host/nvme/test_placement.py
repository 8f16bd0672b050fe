"""Flexible Data Placement on the wire. The offsets are those of NVMe's base specification 2.1."""

import struct
import time

import pytest

import omniflash
from omniflash.drive.images import format_image
from omniflash.serving import nvme
from tests.host.nvme import wire
from tests.host.nvme.keyed import OTHER, OTHER_KEY, keys
from tests.host.nvme.wire import PAGE

GET_LOG, SET_FEATURES, GET_FEATURES, DIRECTIVE_SEND, DIRECTIVE_RECEIVE = 2, 9, 10, 0x19, 0x1A
RECEIVE, SEND = 0x12, 0x1D
CONFIGURATIONS, USAGE, STATISTICS, EVENTS, HOST_EVENTS = 0x20, 0x21, 0x22, 0x23, 0x123
INVALID_OPCODE, INVALID_FIELD, INVALID_NAMESPACE, OUT_OF_SEQUENCE = 1, 2, 0xB, 0xC
HANDLES, STRIPE, UNIT = 6, 96, 768  # of tlc-small; the last two in pages
SMALLER = ["blocks_per_plane=128", "export_share=0.5"]


def log(admin, page, size=4096):
    return admin.get(GET_LOG, page | (size // 4 - 1) << 16, 1 << 16, nsid=0, length=size)


def write(queue, page, pages, handle, kind=2, nsid=1):
    words = (page, 0, pages - 1 | kind << 20, handle << 16)
    return queue.run(wire.WRITE, *words, nsid=nsid, source=bytes([handle & 0xFF]) * pages * PAGE)


def written(queue, nsid=1):
    """How far each handle has come in its reclaim unit."""
    data = queue.get(RECEIVE, 1, 255, nsid=nsid, length=1024)
    (count,) = struct.unpack_from("<14xH", data)
    rows = list(struct.iter_unpack("<HHIQ16x", data[16 : 16 + 32 * count]))
    assert [row[:2] for row in rows] == [(handle, handle) for handle in range(count)]
    return [UNIT - row[3] for row in rows]


def update(queue, *handles, nsid=1):
    source = struct.pack(f"<{len(handles)}H", *handles)
    return queue.run(SEND, 1 | len(handles) - 1 << 16, nsid=nsid, source=source)


def want_events(admin, handle, *kinds, nsid=1, enable=1):
    words = (0x1E, handle | len(kinds) << 16, enable)
    return admin.run(SET_FEATURES, *words, nsid=nsid, source=bytes(kinds))


def events(admin):
    """The type, identifier, namespace and handle of each."""
    data = log(admin, HOST_EVENTS)
    (count,) = struct.unpack_from("<I", data)
    return list(struct.iter_unpack("<BxH8xI18xH28x", data[64 : 64 + 64 * count]))


def statistics(admin):
    return [count // PAGE for count in struct.unpack("<Q8xQ8xQ24x", log(admin, STATISTICS, 64))]


def await_programs(admin, stripes):
    deadline = time.monotonic() + 30
    while statistics(admin)[1] != stripes * STRIPE * 5 // 4:
        assert time.monotonic() < deadline, statistics(admin)


@pytest.fixture
def image(stack):
    format_image("drive.img", "tlc-small", overrides=SMALLER, raw=True)
    return "drive.img"


@pytest.fixture
def host(stack, image, attach):
    return attach(stack.enter_context(nvme.serving(image, "--nvme-tcp=0")))


def test_a_host_finds_the_configuration_as_linux_does(host):
    admin, _ = host
    controller = admin.get(wire.IDENTIFY, 1, nsid=0, length=4096)
    assert struct.unpack_from("<I", controller, 96)[0] & 0x80010 == 0x80010
    assert controller[256] & 0x20 and controller[340] == 1
    assert admin.get(wire.IDENTIFY, 0, length=4096)[102] == 1
    assert admin.get(wire.IDENTIFY, 0x19, 0, nsid=0, length=4096)[:6] == b"\1\0\1\0\0\0"
    assert (admin.run(GET_FEATURES, 0x1D, 1), admin.result) == (0, 1)
    assert admin.run(GET_FEATURES, 0x1D, 2) == INVALID_FIELD
    assert admin.run(SET_FEATURES, 0x1D, 1, 0) == OUT_OF_SEQUENCE

    assert struct.unpack("<HBxI8x", log(admin, CONFIGURATIONS, 16)) == (0, 0, 104)
    page = log(admin, CONFIGURATIONS, 104)
    only = struct.unpack_from("<HBBIHHIQI", page, 16)
    assert only == (88, 0x90, 0, 1, HANDLES, HANDLES - 1, 1, UNIT * PAGE, 0)
    assert page[80:] == b"\1\0\0\0" * HANDLES
    assert log(admin, USAGE, 56) == struct.pack("<7Q", HANDLES, *[1] * HANDLES)
    assert admin.run(GET_LOG, USAGE, 2 << 16, length=4) == INVALID_FIELD


def test_writes_reach_their_handles_and_the_statistics_outlast_the_server(stack, image, attach):
    with nvme.serving(image, "--nvme-tcp=0", "--realtime") as target:
        admin, queue = attach(target)
        assert write(queue, 0, 3, 2) == write(queue, 3, STRIPE, 5) == 0
        assert queue.write(200, bytes(PAGE)) == 0
        assert written(queue) == [1, 0, 3, 0, 0, STRIPE]
        assert queue.read(2, 2) == b"\2" * PAGE + b"\5" * PAGE
        assert update(queue, 2, 4) == 0
        assert written(queue) == [1, 0, 0, 0, 0, STRIPE]
        assert update(queue, 5, HANDLES) == update(queue, *[5] * 7) == INVALID_FIELD
        await_programs(admin, 2)
    admin, queue = attach(stack.enter_context(nvme.serving(image, "--nvme-tcp=0")))
    assert written(queue) == [1, 0, 0, 0, 0, STRIPE]
    assert statistics(admin) == [STRIPE + 4, 2 * STRIPE * 5 // 4, 0]
    assert struct.unpack_from("<Q8xQ", log(admin, 9, 512), 64) == (1, 1)


def test_events_are_logged_only_where_they_are_wanted(host):
    admin, queue = host
    assert write(queue, 0, 1, HANDLES) == 0 and events(admin) == []
    assert want_events(admin, 0, 3, 0x80) == want_events(admin, 1, 0) == 0
    assert want_events(admin, HANDLES, 0) == INVALID_FIELD
    assert want_events(admin, 0, 0, nsid=0xFFFFFFFF) == INVALID_FIELD
    assert (admin.get(GET_FEATURES, 0x1E, 0, length=4), admin.result) == (b"\0\0\3\1", 2)
    assert write(queue, 1, 1, 0x1234) == write(queue, 2, 1, 1) == write(queue, 3, 1, 2) == 0
    assert written(queue)[:3] == [2, 1, 1]
    assert update(queue, 1, 2) == update(queue, 1) == 0
    assert events(admin) == [(3, 0x1234, 1, 0), (0, 1, 1, 1)]
    milliseconds = int.from_bytes(log(admin, HOST_EVENTS)[68:74], "little")
    assert milliseconds / 1000 == pytest.approx(time.time(), abs=600)
    assert log(admin, EVENTS) == bytes(4096)
    for handle in range(100, 170):
        assert write(queue, 0, 1, handle) == 0
    assert want_events(admin, 0, 3, enable=0) == write(queue, 0, 1, 999) == 0
    assert [event[1] for event in events(admin)] == list(range(107, 170))


def test_the_directive_can_be_turned_off(host):
    admin, queue = host
    assert admin.get(DIRECTIVE_RECEIVE, 1023, 1, length=4096)[:96:32] == b"\5\5\4"
    assert admin.run(DIRECTIVE_RECEIVE, 0, 0x201, length=4) == INVALID_FIELD
    assert write(queue, 0, 1, 1, kind=1) == INVALID_FIELD
    assert admin.run(DIRECTIVE_SEND, 0, 1, 0x101) == INVALID_FIELD
    assert admin.run(DIRECTIVE_SEND, 0, 1, 0x200) == 0
    assert admin.get(DIRECTIVE_RECEIVE, 1023, 1, length=4096)[32] == 1
    assert write(queue, 0, 1, 1) == write(queue, 1, 1, 1, kind=1) == 0
    assert written(queue)[:2] == [2, 0]


@pytest.mark.parametrize("isolation", ["none", "shared"])
def test_a_tenant_learns_nothing_of_another(stack, enter, isolation):
    image = "drive.img"
    format_image(image, "tlc-small", overrides=["buffer_bytes=32MiB"], raw=True)
    for name in "ab":
        omniflash.create_namespace(image, name, "512MiB", isolation)
    options = (image, "--nvme-tcp=0", "--realtime", keys("namespaces=a", "namespaces=*"))
    target = stack.enter_context(nvme.serving(*options))
    admin, queue = enter(target)
    other_admin, other = enter(target, OTHER, OTHER_KEY)
    assert write(queue, 0, 2, 1) == 0

    def view():
        pages = (CONFIGURATIONS, USAGE, STATISTICS, HOST_EVENTS, 9)
        return [log(admin, page) for page in pages], written(queue)

    before = view()
    assert want_events(other_admin, 0, 3, nsid=2) == want_events(other_admin, 1, 0, nsid=2) == 0
    assert write(other, 0, 2 * STRIPE + 1, 1, nsid=2) == write(other, 300, 1, 77, nsid=2) == 0
    assert update(other, 1, nsid=2) == 0
    assert events(other_admin) == [(3, 77, 2, 0), (0, 1, 2, 1)]
    assert statistics(other_admin)[0] > 2 * STRIPE
    assert view() == before and statistics(admin) == [2, 0, 0] and before[1][1] == 2
    for nsid in (2, 3):  # another's is as one that does not exist
        assert update(queue, 1, nsid=nsid) == INVALID_NAMESPACE
        assert queue.run(RECEIVE, 1, 3, nsid=nsid, length=16) == INVALID_NAMESPACE
        assert admin.run(DIRECTIVE_SEND, 0, 1, 0x200, nsid=nsid) == INVALID_NAMESPACE
        assert want_events(admin, 0, 3, nsid=nsid) == INVALID_FIELD
    # Only reclaim units that are its own can be left, which writes out what it had in the buffer.
    if isolation == "shared":
        await_programs(other_admin, 3)
        assert update(queue, 1) == 0
        await_programs(other_admin, 4)


def test_the_fixed_layout_claims_none_of_it(serve, attach):
    admin, queue = attach(serve())
    controller = admin.get(wire.IDENTIFY, 1, nsid=0, length=4096)
    assert struct.unpack_from("<I", controller, 96)[0] & 0x80010 == 0 == controller[256]
    assert admin.run(GET_LOG, CONFIGURATIONS, 1 << 16, length=4) == 0x109
    assert admin.run(GET_FEATURES, 0x1D, 1) == INVALID_FIELD
    assert admin.run(DIRECTIVE_RECEIVE, 0, 1, length=4) == INVALID_OPCODE
    assert update(queue, 0) == queue.run(RECEIVE, 1, 3, length=16) == INVALID_OPCODE
    assert write(queue, 0, 1, 3) == 0


def test_a_raw_drive_names_handles_here_and_over_the_network(stack, image, attach):
    with omniflash.open_raw(image, realtime=False) as drive:
        assert drive.placement_handles == HANDLES
        drive.write(100, b"x" * PAGE, handle=1)
        for handle in (-1, HANDLES):
            with pytest.raises(omniflash.InputError, match="handles 0 to 5"):
                drive.write(0, b"y", handle=handle)
    target = stack.enter_context(nvme.serving(image, "--nvme-tcp=0"))
    with omniflash.open_raw(target.address) as drive:
        assert drive.placement_handles == HANDLES
        drive.write(10 * PAGE, bytes(3 * PAGE), handle=4)
    assert written(attach(target)[1]) == [0, 2, 0, 0, 3, 0]
    format_image("fixed.img", "small", raw=True)
    with omniflash.open_raw("fixed.img") as drive, pytest.raises(omniflash.InputError, match="no"):
        drive.write(0, b"y", handle=1)


def test_the_file_store_keeps_its_journal_apart_from_the_files(stack, attach):
    format_image("files.img", "tlc-small", overrides=SMALLER)
    with omniflash.open("files.img") as drive, drive.open("a", "wb") as file:
        file.write(b"x" * 50 * PAGE)
    _, queue = attach(stack.enter_context(nvme.serving("files.img", "--nvme-tcp=0")))
    files, journal, *others = written(queue)
    assert files == 50 and 0 < journal < 10 and not any(others)
