"""Reads vectors from .npy, .fvecs, .bvecs, .ivecs, CSV and TSV, and readies them for a search."""

from omniflash.vectors.binary import HEAD_BYTES, Layout, layout
from omniflash.vectors.job import Job, load_queries, prepare, read
from omniflash.vectors.labels import read_labels, vote

__all__ = [
    "HEAD_BYTES",
    "Job",
    "Layout",
    "layout",
    "load_queries",
    "prepare",
    "read",
    "read_labels",
    "vote",
]
