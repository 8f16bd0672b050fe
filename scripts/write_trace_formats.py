"""Rewrite the table in docs/reference/traces.md from what each trace format says of itself."""

import re
from pathlib import Path

from omniflash import _core

PAGE = Path(__file__).resolve().parent.parent / "docs/reference/traces.md"
TABLE = re.compile(r"^\| `--format` \|.*\n(\|.*\n)*", re.MULTILINE)


def row(format: _core.TraceFormat) -> str:
    names = ", ".join(f"`{name}`" for name in (format.name, format.alias) if name)
    columns = f"`{format.columns}`" if format.columns else "as named"
    if format.header:
        columns += f"<br>headed `{format.header}`"
    operations = format.operations if format.columns else "[any](#operations)"
    if operations.startswith("words"):
        operations = "words"
    return f"| {names} | {format.title} | {format.known_by} | {columns} | {operations} |\n"


def rewritten() -> str:
    table = "| `--format` | What it is | Known by | Columns and units | Operations |\n"
    table += "| --- " * 5 + "|\n" + "".join(map(row, _core.trace_formats()))
    text, count = TABLE.subn(lambda _: table, PAGE.read_text())
    assert count == 1, f"{PAGE} must have one table of formats"
    return text


def current() -> bool:
    return rewritten() == PAGE.read_text()


if __name__ == "__main__":
    PAGE.write_text(rewritten())
