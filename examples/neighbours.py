"""Store vectors on a new drive and search them there: python examples/neighbours.py"""

import tempfile
from pathlib import Path

import numpy as np

import omniflash

vectors = np.random.default_rng(0).random((2000, 64), dtype=np.float32)
queries = vectors[[7, 1234]] + np.float32(0.01)

with tempfile.TemporaryDirectory() as folder:
    image = Path(folder, "drive.img")
    omniflash.format_image(image, "small")
    with omniflash.open(image) as drive:
        drive.put("base.npy", vectors)
        ids, distances = drive.knn("base.npy", queries, k=3, place="device")

for row, squares in zip(ids, distances, strict=True):
    print(f"nearest: row {row[0]} at {squares[0]:.4f}, then rows {row[1]} and {row[2]}")
