"""Vectors as text, one a line."""

from omniflash.vectors.rows import Rows
from omniflash.vectors.text.lines import TextFile
from omniflash.vectors.text.table import read_table
from omniflash.vectors.text.words import read_words

__all__ = ["TextFile", "read_text"]


def read_text(text: TextFile) -> Rows:
    return read_words(text) or read_table(text)
