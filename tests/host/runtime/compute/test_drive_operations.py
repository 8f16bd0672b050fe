"""The compound operations through the Python API."""

import io
import json
import random
import subprocess
import sys
import warnings

import numpy as np
import pytest

import omniflash
from omniflash import _core
from omniflash.base.profiles import load_profile
from omniflash.bench import offload as offload_bench
from omniflash.drive import calibration

PLACES = ("host", "device", "ratio", "dynamic", "auto")
RFC_3720 = {
    bytes(32): 0x8A9136AA,
    b"\xff" * 32: 0x62A8AB43,
    bytes(range(32)): 0x46DD794E,
    bytes(range(31, -1, -1)): 0x113FDB5C,
    b"": 0,
}
CONTENT = b"".join(b"%d," % (n * n % 1013) for n in range(70_000)) + random.Random(1).randbytes(
    70_000
)


def lz4(*options, data):
    return subprocess.run(
        ["lz4", "-c", *options], input=data, capture_output=True, check=True
    ).stdout


@pytest.fixture(scope="module", params=["image", "directory", "cxl"])
def drive(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("drive")
    if request.param != "directory":
        path /= "drive.img"
        omniflash.format_image(path)
    caches = {"host_cache": "256KiB", "device_cache": "256KiB"}
    with omniflash.open(path, cxl=request.param == "cxl", **caches) as opened:
        yield opened


def test_crc_gives_the_vectors_of_rfc_3720(drive):
    for data, crc in RFC_3720.items():
        drive.put("vector", data)
        assert [drive.crc("vector", place=place) for place in PLACES] == [crc] * len(PLACES)


@pytest.mark.parametrize("size", [0, 1, 12, 13, 47, 4095, 4096, 4097, 65535, 65536, 65537])
def test_frames_of_edge_sizes_pass_both_ways_with_stock_lz4(drive, size):
    drive.put("in", CONTENT[:size])
    drive.put("stock.lz4", lz4("-B4", "--no-frame-crc", data=CONTENT[:size]))
    for place in ("host", "device"):
        drive.compress("in", "ours.lz4", place=place)
        assert lz4("-d", data=drive.read("ours.lz4")) == CONTENT[:size]
        assert drive.decompress("stock.lz4", "out", place=place).bytes_out == size
        assert drive.read("out") == CONTENT[:size]


def test_incompressible_data_larger_than_the_staging_buffers_is_stored(drive):
    data = random.Random(2).randbytes(5_000_000)
    drive.put("noise", data)
    done = drive.compress("noise", "noise.lz4", place="device")
    assert done.bytes_out < len(data) + 700 and done.report.host_bytes == 0
    assert lz4("-d", data=drive.read("noise.lz4")) == data


@pytest.mark.parametrize(
    ("options", "on_device"),
    [
        ("-B4 -BX --content-size", True),
        ("-B4 -9 --no-frame-crc", True),
        ("-B1000", True),
        ("-B4 -BD", False),
        ("-B5", True),
        ("-l", False),
    ],
)
def test_the_device_takes_the_stock_frames_that_it_can(drive, options, on_device):
    drive.put("in.lz4", 2 * lz4(*options.split(), data=CONTENT))
    out = io.BytesIO()
    with warnings.catch_warnings(record=True, action="always") as said:
        report = drive.decompress("in.lz4", out, place="device").report
    assert out.getvalue() == 2 * CONTENT
    assert (report.host_bytes == 0, report.device_bytes > 0, not said) == (on_device,) * 3


@pytest.mark.parametrize("options", ["-B4", "-B4 -BX"])
def test_a_damaged_frame_gets_the_same_message_on_either_side(drive, options):
    frame = lz4(*options.split(), data=CONTENT)
    for at in random.Random(3).sample(range(7, len(frame) // 3), 8):
        drive.put("bad.lz4", frame[:at] + b"\xff" * 9 + frame[at + 9 :])
        messages = set()
        for place in ("host", "device"):
            with pytest.raises(omniflash.InputError, match=r"bad\.lz4: at byte") as error:
                drive.decompress("bad.lz4", "never", place=place)
            messages.add(str(error.value))
        assert len(messages) == 1 and not drive.exists("never")


@pytest.mark.parametrize("place", ["host", "device", "dynamic"])
def test_stock_lz4_restores_the_corpus(data, place):
    for path in sorted((data / "corpus").iterdir()):
        frame = io.BytesIO()
        omniflash.compress(path, frame, place=place, clock="simulated")
        assert lz4("-d", data=frame.getvalue()) == path.read_bytes(), path.name


def test_knn_agrees_with_numpy_under_every_placement(drive):
    rng = np.random.default_rng(4)
    base = rng.integers(0, 4, (45_000, 48), dtype=np.uint8)
    queries = rng.integers(0, 4, (3, 48), dtype=np.uint8)
    squared = np.array([((base.astype(int) - query) ** 2).sum(axis=1) for query in queries])
    nearest = np.argsort(squared, kind="stable")[:, :7]
    drive.put("base.npy", base)
    for place in PLACES:
        ids, distances = drive.knn("base.npy", queries, k=7, place=place)
        np.testing.assert_array_equal(ids, nearest)
        np.testing.assert_array_equal(distances, np.take_along_axis(squared, nearest, 1))


def test_knn_takes_more_queries_than_one_pass_serves_and_a_base_to_convert(drive):
    base = np.arange(1500.0).reshape(-1, 1)
    drive.put("doubles.npy", base)
    ids, _ = drive.knn("doubles.npy", base[::-1], k=1, place="host")
    np.testing.assert_array_equal(ids.ravel(), np.arange(1500)[::-1])


@pytest.mark.parametrize("place", ["host", "device"])
def test_knn_names_the_first_bad_row(drive, place):
    base = np.ones((80_000, 8), np.float32)
    base[[40_000, 70_000], 3] = np.nan
    drive.put("nan.npy", base)
    with pytest.raises(omniflash.InputError, match="row 40000"):
        drive.knn("nan.npy", base[:1], place=place)


def test_records_are_appended_and_sealed_from_many_threads(drive):
    with drive.open("log", "w+b") as log:
        records = [np.full(100 + n, n, np.uint8) for n in range(20)]
        futures = [drive.submit(drive.append_crc, log, record) for record in records]
        for record, crc in zip(records, (future.result() for future in futures), strict=True):
            stored = log.pread(crc.length + 4, crc.offset)
            assert stored == record.tobytes() + crc.to_bytes(4, "little")
        size, crc = log.size(), drive.crc_write(log)
        assert log.pread(9, size) == drive.crc(log, size=size).to_bytes(4, "little")


def test_an_exception_in_the_progress_callback_stops_the_work(drive):
    def interrupt(_share):
        raise KeyboardInterrupt

    drive.put("in", CONTENT)
    with pytest.raises(KeyboardInterrupt):
        drive.compress("in", "never", progress=interrupt)
    assert not drive.exists("never")


def test_a_callback_cannot_close_the_drive_under_its_own_operation(drive):
    drive.put("in", CONTENT)
    with pytest.raises(omniflash.Error, match="cannot close"):
        drive.compress("in", "never", progress=lambda _: drive.close())
    assert drive.read("in") == CONTENT


@pytest.mark.parametrize("place", ["host", "device"])
def test_a_source_may_be_the_data_itself(drive, place):
    names, ascending = drive.listdir(), np.arange(32, dtype=np.uint8)
    columns_first = np.asfortranarray(ascending.reshape(4, 8))
    for source in (ascending, columns_first, bytes(ascending), io.BytesIO(bytes(ascending))):
        assert drive.crc(source, place=place) == RFC_3720[bytes(ascending)]
    frame, back = io.BytesIO(), io.BytesIO()
    drive.compress(CONTENT, frame, place=place)
    drive.decompress(frame.getbuffer(), back, place=place)
    assert back.getvalue() == lz4("-d", data=frame.getvalue()) == CONTENT
    for base in (columns_first, columns_first.tolist()):
        ids, distances = drive.knn(base, ascending[16:24] + 1, k=2, place=place)
        assert (ids.tolist(), distances.tolist()) == ([[2, 3]], [[8, 8 * 49]])
    assert drive.listdir() == names


def test_data_needs_no_drive_and_what_is_not_data_is_named():
    assert omniflash.crc(np.zeros(8, np.float32)) == RFC_3720[bytes(32)]
    for call, message in [
        (lambda: omniflash.crc(3.5), "not float"),
        (lambda: omniflash.compress(b"x", bytearray()), "not bytearray"),
        (lambda: omniflash.knn([[1, 2], [3]], [1, 2]), "same length"),
        (lambda: omniflash.open().crc_write(np.zeros(4)), "not ndarray"),
    ]:
        with pytest.raises(omniflash.InputError, match=message):
            call()


def test_a_kernel_is_run_on_each_message(drive):
    drive.put("in", bytes(32) + b"\xff" * 32)
    crc32c_kernel = 2
    assert drive.run_kernel(crc32c_kernel, "in", message_bytes=32).values == (
        0x8A9136AA,
        0x62A8AB43,
    )
    with pytest.raises(omniflash.Error, match="does not have"):
        drive.run_kernel(31, "in")


def test_bad_arguments_are_named(drive, tmp_path):
    drive.put("in", b"x")
    for keywords, message in [({"place": "gpu"}, "'gpu'"), ({"offset": -1}, "offset is -1")]:
        with pytest.raises(omniflash.InputError, match=message):
            drive.crc("in", **keywords)
    with pytest.raises(TypeError, match="'plaec'"):
        drive.crc("in", plaec="host")
    with omniflash.open(tmp_path) as other, other.open("mine", "w+b") as file:  # noqa: SIM117
        with pytest.raises(omniflash.InputError, match="this drive's open"):
            drive.crc(file)


def test_with_no_card_the_host_works_and_a_closed_drive_refuses(tmp_path):
    (tmp_path / "in").write_bytes(bytes(32))
    with omniflash.open(tmp_path, backend=None) as drive:
        file = drive.open("in")
        with pytest.warns(RuntimeWarning, match="no card"):
            assert drive.crc(file, place="device") == 0x8A9136AA
    with pytest.raises(OSError, match="closed"):
        drive.crc(file)


MEMORY_PROBE = """
import sys, numpy as np, omniflash
def peak(): return int(next(l for l in open("/proc/self/status") if "VmHWM" in l).split()[1]) << 10
with omniflash.open(sys.argv[1], host_cache="16MiB", device_cache="4MiB") as drive:
    drive.knn("small.npy", np.ones(128), k=1)
    before = peak()
    ids, _ = drive.knn("large.npy", np.ones(128), k=1)
print(ids[0, 0], peak() - before)
"""


def test_knn_on_a_file_ten_times_the_caches_stays_within_their_budgets(tmp_path):
    np.save(tmp_path / "small.npy", np.ones((1, 128), np.float32))
    base = np.lib.format.open_memmap(tmp_path / "large.npy", "w+", np.float32, (409_600, 128))
    base[400_000] = 1
    base.flush()
    probe = subprocess.run([sys.executable, "-c", MEMORY_PROBE, tmp_path], capture_output=True)
    row, growth = map(int, probe.stdout.split())
    assert row == 400_000 and growth < 20 << 20


def test_a_stored_calibration_sets_what_host_work_costs(tmp_path, monkeypatch):
    stored = tmp_path / "calibration.json"
    monkeypatch.setenv("OMNIFLASH_CALIBRATION", str(stored))
    (tmp_path / "in").write_bytes(bytes(100_000))
    calibration.store({"crc32c_gb_per_s": 0.001})
    assert (
        0.1
        <= omniflash.crc(tmp_path / "in", place="host", clock="simulated").report.seconds
        < 0.101
    )
    for content in ["{", "[]", '{"crc": 1}', *(json.dumps({"handoff_ns": v}) for v in (0, "1"))]:
        stored.write_text(content)
        with pytest.raises(omniflash.InputError, match=r"calibration\.json"):
            calibration.load()


def test_auto_follows_a_change_in_mid_run_within_a_thousand_operations():
    shipped = _core.shipped_calibration()
    bench = _core.OffloadBench(load_profile("fast"), "model", 2, shipped, CONTENT)
    for change in offload_bench.run_upsets(bench, "crc", 1):
        assert change["followed_within"] <= 1000, change
