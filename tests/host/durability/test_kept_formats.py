"""Stored formats that have no fixture among the tests of images, file stores and arrays."""

import lzma
import struct
from pathlib import Path

import numpy as np

import omniflash
from omniflash.drive.health import check_image
from tests.fixtures import make_tenants


def test_a_divided_drive_of_the_log_layout_opens_whole(tmp_path):
    image = tmp_path / "old.img"
    kept = Path(make_tenants.__file__).with_name("tenants-v2.img.xz")
    image.write_bytes(lzma.decompress(kept.read_bytes()))
    listed = omniflash.list_namespaces(image)["namespaces"]
    assert {space["name"]: space["isolation"] for space in listed} == make_tenants.ISOLATION
    for name in make_tenants.ISOLATION:
        content = make_tenants.content(name)
        with omniflash.open_raw(image, namespace=name, realtime=False) as drive:
            assert drive.read(0, len(content)) == content
            drive.write(0, content[::-1])
    assert check_image(image)["clean"]


def test_an_index_of_version_1_is_searched(tmp_path):
    float32, l2 = 2, 0
    header = b"\x89OMNIIVF" + struct.pack("<7I", 1, 2, float32, l2, 2, 2, 1)
    centroids = struct.pack("<4f", 0, 0, 10, 10)
    rows = b"".join(struct.pack("<I2f", *row) for row in [(2, 1, 0), (0, 0, 3), (1, 10, 11)])
    index = tmp_path / "old.ivf"
    index.write_bytes(header.ljust(4096, b"\0") + centroids.ljust(4096, b"\0") + rows)
    ids, distances = omniflash.knn(index, np.zeros((1, 2), "f4"), k=3, probe=2)
    assert (ids.tolist(), distances.tolist()) == ([[2, 0, 1]], [[1, 9, 221]])
