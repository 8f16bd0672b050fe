"""Reads vectors, labels and masks as people have them, and readies them for a search."""

from omniflash.vectors.files import load_queries, read, read_mask
from omniflash.vectors.job import Job, prepare
from omniflash.vectors.labels import read_labels, vote
from omniflash.vectors.rows import Reading

__all__ = ["Job", "Reading", "load_queries", "prepare", "read", "read_labels", "read_mask", "vote"]
