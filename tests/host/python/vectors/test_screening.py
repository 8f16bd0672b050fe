"""Every type of row scanned in place, through the card's screen, under every placement."""

import json
import struct

import numpy as np
import pytest

import omniflash
from omniflash import InputError

DICE = np.random.default_rng(5)
FLOATS = DICE.standard_normal((9000, 70)).astype(np.float32)
QUERIES = DICE.standard_normal((40, 70)).astype(np.float32)
UPPER = (FLOATS.view(np.uint32) >> 16).astype("<u2")
BASES = {
    "float32.npy": FLOATS,
    "float16.npy": FLOATS.astype(np.float16),
    "int8.npy": (FLOATS * 2).astype(np.int8),
    "uint8.npy": np.abs(FLOATS * 2).astype(np.uint8),
    "bfloat16.safetensors": (UPPER.astype("<u4") << 16).view("<f4"),
}


def bfloat16_file(bits):
    entry = {"dtype": "BF16", "shape": bits.shape, "data_offsets": [0, bits.nbytes]}
    header = json.dumps({"e": entry}).encode().ljust(120)
    return struct.pack("<Q", len(header)) + header + bits.tobytes()


@pytest.fixture(scope="module", params=["image", "directory"])
def drive(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("drive")
    if request.param == "image":
        omniflash.format_image(path := path / "drive.img", "fast")
    with omniflash.open(path) as drive:
        for name, base in BASES.items():
            drive.put(name, base if name.endswith(".npy") else bfloat16_file(UPPER))
    with omniflash.open(path, clock="simulated") as drive:
        yield drive


def distances(base, queries, metric):
    base, queries = base.astype(float), queries.astype(float)
    dots, sizes = queries @ base.T, np.square(base).sum(axis=1)
    asked = np.square(queries).sum(axis=1)[:, None]
    return {
        "l2": sizes + asked - 2 * dots,
        "ip": -dots,
        "cosine": 1 - dots / np.sqrt(sizes * asked),
    }[metric]


def everywhere(drive, *arguments, **options):
    host, *others = (
        drive.knn(*arguments, place=place, **options) for place in ("host", "device", "auto")
    )
    for other in others:
        np.testing.assert_array_equal(other.ids, host.ids)
        np.testing.assert_array_equal(other.distances, host.distances)
    assert others[0].report.host_bytes == 0
    return host, others[0]


@pytest.mark.parametrize("metric", ["l2", "ip", "cosine"])
@pytest.mark.parametrize("name", BASES)
def test_rows_of_any_type_rank_in_place_as_their_float32_copy_does(drive, name, metric):
    found, _ = everywhere(drive, name, QUERIES, 5, metric)
    size = 2 if "bfloat" in name else BASES[name].itemsize
    assert found.report.host_bytes == BASES[name].size * size
    copy = omniflash.knn(BASES[name].astype(np.float32), QUERIES, 5, metric, backend=None)
    np.testing.assert_array_equal(found.ids, copy.ids)
    np.testing.assert_array_equal(found.distances, copy.distances)
    wanted = np.sort(distances(BASES[name], QUERIES, metric))[:, :5]
    np.testing.assert_allclose(np.abs(found.distances), np.abs(wanted), rtol=1e-5)


def test_the_card_spares_the_link_and_the_cores(drive):
    host, device = everywhere(drive, "float16.npy", QUERIES[:32], 1)
    assert device.report.link_bytes < host.report.link_bytes / 2
    assert device.report.host_cpu_s < host.report.host_cpu_s


@pytest.mark.parametrize("share", [1, 0.5, 0.002])
def test_many_neighbours_under_a_mask_keep_their_ties_in_order(drive, share):
    base, mask = BASES["int8.npy"], np.random.default_rng(1).random(len(FLOATS)) < share
    found, _ = everywhere(drive, "int8.npy", base[:3], 1024, filter=mask)
    order = np.argsort(np.where(mask, distances(base, base[:3], "l2"), np.inf), kind="stable")
    np.testing.assert_array_equal(found.ids, order[:, : min(1024, mask.sum())])


def test_rows_that_a_mask_leaves_out_are_not_read(drive):
    found, _ = everywhere(drive, "float32.npy", QUERIES, filter=np.arange(9000) // 100 == 50)
    assert found.report.host_bytes == FLOATS[:100].nbytes


@pytest.mark.parametrize("metric", ["l2", "ip", "cosine"])
def test_rows_whose_size_drifts_through_the_file_give_the_same_answer(drive, metric):
    sizes = np.float32(2) ** np.linspace(40, -60, len(FLOATS), dtype=np.float32)[:, None]
    for base in (FLOATS * sizes, FLOATS * sizes[::-1]):
        drive.put("drifting.npy", base)
        everywhere(drive, "drifting.npy", QUERIES[:9], 3, metric)


@pytest.mark.parametrize("place", ["host", "device"])
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_value_that_is_not_finite_is_named_unless_it_is_masked(drive, place, value):
    base = BASES["float16.npy"].copy()
    base[8500, 69] = value
    drive.put("bad.npy", base)
    with pytest.raises(InputError, match="row 8500 "):
        drive.knn("bad.npy", QUERIES[:2], place=place)
    assert (
        drive.knn("bad.npy", base[8501], 1, place=place, filter=np.arange(9000) != 8500).ids == 8501
    )


@pytest.mark.parametrize("metric", ["l2", "ip", "cosine"])
def test_vectors_too_small_for_float32_are_refused(metric):
    tiny = np.float32(1e-21)
    with pytest.raises(InputError, match="scale both up"):
        omniflash.knn(FLOATS[:50] * tiny, QUERIES * tiny, metric=metric, backend=None)
    omniflash.knn(FLOATS[:50], QUERIES * tiny, metric=metric, backend=None)
