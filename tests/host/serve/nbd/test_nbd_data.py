"""What a real NBD client reads back, against a bytearray."""

import errno
import random
import time
from itertools import pairwise
from pathlib import Path

import pytest

from omniflash.drive.images import format_image
from omniflash.serving.nbd import serving
from omniflash.traces import read_trace
from tests.support.nbd import FAST_ZERO, FUA, NO_HOLE, Client

PAGE = 4096


def start_batch(client, model, rng):
    """Start requests on neighbouring ranges, which share pages but no bytes.

    Returns (cookie, offset, the bytes that the range holds once the request is done) for each.
    """
    span = rng.choice([PAGE, 3 * PAGE, 40 * PAGE, 200 * PAGE])
    base = rng.choice([0, len(model) - span, *(rng.randrange(len(model) - span) for _ in range(8))])
    grain = rng.choice([1, 1, 512])
    cuts = sorted({base, base + span, *(base + rng.randrange(0, span, grain) for _ in range(24))})
    ranges = list(pairwise(cuts))
    rng.shuffle(ranges)
    started = []
    for start, end in ranges:
        kind = rng.choices(["write", "read", "trim", "zero"], [6, 2, 1, 1])[0]
        flags = FUA if rng.random() < 0.003 else 0
        if kind == "read":
            data, cookie = bytes(model[start:end]), client.start_read(start, end - start)
        elif kind == "write":
            data = rng.randbytes(end - start)
            cookie = client.start_write(start, data, flags)
        else:
            flags |= rng.choice([0, NO_HOLE, FAST_ZERO]) if kind == "zero" else 0
            data, cookie = bytes(end - start), client.start_clear(kind, start, end - start, flags)
        started.append((cookie, start, data))
    return started


def finish(client, model, requests):
    for cookie, offset, data in requests:
        assert client.finish(cookie) in (data, b""), f"wrong data at {offset}"
        model[offset : offset + len(data)] = data


def assert_holds(client, model):
    found = client.read(0, client.size)
    wrong = [
        at for at in range(0, len(model), PAGE) if found[at : at + PAGE] != model[at : at + PAGE]
    ]
    assert not wrong


@pytest.mark.parametrize(
    ("options", "batches"), [([], 250), (["--policy=base"], 100), (["--realtime"], 15)]
)
def test_many_requests_in_flight_at_any_offset_match_a_bytearray(image, options, batches):
    rng = random.Random(batches)
    with serving(image, "s", *options), Client("s") as one, Client("s") as other:
        model = bytearray(one.size)
        for _ in range(batches):
            client = rng.choice([one, other])
            finish(client, model, start_batch(client, model, rng))
        one.flush()
        assert_holds(other, model)


def test_a_kill_with_requests_in_flight_loses_nothing_that_was_acknowledged(image):
    rng = random.Random(7)
    model, unanswered = None, []
    for _ in range(5):
        with serving(image, "s") as server, Client("s") as client:
            if model is None:
                model = bytearray(rng.randbytes(client.size))
                client.write(0, bytes(model))
            for _, offset, data in unanswered:
                edges = range(offset - offset % PAGE + PAGE, offset + len(data), PAGE)
                for start, end in pairwise([offset, *edges, offset + len(data)]):
                    found = client.read(start, end - start)
                    assert found in (model[start:end], data[start - offset : end - offset])
                    model[start:end] = found
            assert_holds(client, model)
            for _ in range(40):
                finish(client, model, start_batch(client, model, rng))
            requests = start_batch(client, model, rng)
            finish(client, model, requests[:2])
            server.kill()
            unanswered = requests[2:]


def test_it_offers_every_feature_and_refuses_what_lies_past_the_end(cli, image):
    capacity = cli.json("info", image)["capacity_bytes"]
    with serving(image, "s"), Client("s") as client:
        assert client.size == capacity
        for feature in ("flush", "fua", "trim", "zero", "fast_zero", "multi_conn"):
            assert client.call(f"can_{feature}") == 1, feature
        with pytest.raises(OSError) as read:
            client.read(capacity - 1, 2)
        with pytest.raises(OSError) as write:
            client.write(capacity - 1, b"no")
        assert (read.value.errno, write.value.errno) == (errno.EINVAL, errno.ENOSPC)
        client.write(capacity - 1, b"!", FUA)
        assert client.read(capacity - 2, 2) == b"\0!"


def test_realtime_holds_a_read_for_the_modelled_time():
    format_image("slow.img", "small", ["read_us=200000"], raw=True)
    with serving("slow.img", "s"), Client("s") as client:
        client.write(0, b"x" * (4 << 20))  # four times the buffer, so the first page is on flash
    with serving("slow.img", "s", "--realtime"), Client("s") as client:
        began = time.monotonic()
        assert client.read(0, 1) == b"x"
        assert time.monotonic() - began >= 0.2


def test_a_killed_server_leaves_a_trace_that_replay_reads(cli, image):
    with serving(image, "s", "--record=my trace=1.csv") as server, Client("s") as client:
        for page in range(100):
            client.write(page * PAGE, bytes(PAGE))
        client.flush()
        client.read(5, 3)
        client.finish(client.start_clear("trim", PAGE, 2 * PAGE))
        client.finish(client.start_clear("zero", 512, 512))
        server.kill()
    trace = read_trace("my trace=1.csv")
    assert list(zip(trace.op, trace.offset, trace.size, strict=True)) == [
        *((1, page * PAGE, PAGE) for page in range(100)),
        (0, 5, 3),
        (2, PAGE, 2 * PAGE),
        (2, 512, 512),
    ]
    assert trace.summary()["time_unit"] == "ns"
    assert trace.warnings == []
    runs = cli.json("replay", "my trace=1.csv", "--profile=small", "--policy=omni")["runs"]
    assert (runs["omni"]["reads"], runs["omni"]["writes"]) == (1, 100)


def test_a_trace_that_cannot_grow_ends_with_one_warning_and_the_drive_goes_on(image, capfd):
    with serving(image, "s", "--record=/dev/full"), Client("s") as client:
        client.write(1, b"kept")
        assert client.read(1, 4) == b"kept"
    assert capfd.readouterr().err.count("the trace ends here: No space left") == 1


def test_zeros_with_no_hole_are_written_and_never_claim_to_be_fast(image):
    with serving(image, "drive.sock", "--record=io.csv"), Client("drive.sock") as client:
        client.write(0, b"x" * 8 * PAGE)
        with pytest.raises(OSError) as refused:
            client.finish(client.start_clear("zero", 0, PAGE, NO_HOLE | FAST_ZERO))
        assert (refused.value.errno, client.read(0, 1)) == (errno.ENOTSUP, b"x")
        client.finish(client.start_clear("zero", 0, 3 * PAGE, NO_HOLE))
        client.finish(client.start_clear("zero", 3 * PAGE, 5 * PAGE))
        assert client.read(0, 8 * PAGE) == bytes(8 * PAGE)
    lines = [line.replace(" ", "").split(",") for line in Path("io.csv").read_text().splitlines()]
    changes = [(kind, int(size) // PAGE) for _, kind, _, size in lines if kind in ("write", "trim")]
    assert changes == [("write", 8), ("write", 3), ("trim", 5)]
