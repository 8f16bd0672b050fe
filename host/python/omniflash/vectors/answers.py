"""A search's answer as rows of a table, and as a .npz or .csv file."""

import csv
import os
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePath
from typing import Any

import numpy as np

from omniflash._core import InputError
from omniflash.base.escaping import spreadsheet_text


def answer_format(name: str | os.PathLike[str]) -> str:
    suffix = PurePath(name).suffix.lower()
    if suffix not in (".npz", ".csv"):
        raise InputError(f"--out {os.fspath(name)}: the name must end in .npz or .csv")
    return suffix


def write_answer(path: Path, suffix: str, answer: Mapping[str, Any]) -> None:
    """`answer` has `ids` and `distances`, and may have `labels` and `predictions`."""
    if suffix == ".npz":
        arrays: dict[str, Any] = {key: np.asarray(value) for key, value in _even(answer).items()}
        with path.open("wb") as file:
            np.savez(file, **arrays)
        return
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as text:
        writer = csv.writer(text, lineterminator="\n")
        extra = ["label", "prediction"] if "labels" in answer else []
        writer.writerow(["query", "rank", "row", "distance", *extra])
        for cells in answer_rows(answer):
            writer.writerow(spreadsheet_text(it) if isinstance(it, str) else it for it in cells)


def _even(answer: Mapping[str, Any]) -> dict[str, Any]:
    """Through an index, a query may find too few rows. The rest are -1, NaN and no label."""
    width = max(map(len, answer["ids"]))
    words = any(isinstance(label, str) for label in answer.get("predictions", ()))
    fillers = {"ids": -1, "distances": np.nan, "labels": "" if words else -1}
    even = {
        key: [row + [filler] * (width - len(row)) for row in answer[key]]
        for key, filler in fillers.items()
        if key in answer
    }
    if "predictions" in answer:
        even["predictions"] = [
            fillers["labels"] if it is None else it for it in answer["predictions"]
        ]
    return even


def answer_rows(answer: Mapping[str, Any]) -> Iterator[list[Any]]:
    """The query, the rank from 1, the row and the distance; then any label and prediction."""
    for query, (rows, distances) in enumerate(zip(answer["ids"], answer["distances"], strict=True)):
        for place, (row, distance) in enumerate(zip(rows, distances, strict=True)):
            cells = [query, place + 1, row, distance]
            if "labels" in answer:
                cells += [answer["labels"][query][place], answer["predictions"][query]]
            yield cells
