"""The sections of a job file, with `include`, `[global]` and environment variables applied."""

import io
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NoReturn

from omniflash._core import InputError
from omniflash.base.text import decoded
from omniflash.replaying.fio.options import canonical, is_job_option, objection
from omniflash.traces import printable

MOST_BYTES = 1 << 20
MOST_INCLUDES = 64
MOST_JOBS = 4096
SNIFFED_BYTES = 1 << 14
SHOWN_CHARACTERS = 60
SECTION = re.compile(r"\[([^\[\]]+)\]")


@dataclass(frozen=True)
class Setting:
    option: str
    value: str
    place: str
    """A file and a line, or a flag."""

    def __str__(self) -> str:
        return f"{self.option}={self.value}" if self.value else self.option

    def message(self, text: str) -> str:
        return f"{self.place}: {printable(str(self)[:SHOWN_CHARACTERS])} {text}"

    def refuse(self, reason: str) -> NoReturn:
        raise InputError(self.message(reason))


@dataclass
class Section:
    name: str
    place: str
    settings: dict[str, Setting] = field(default_factory=dict)

    def set(self, option: str, value: str, place: str) -> None:
        setting = Setting(canonical(option), value, place)
        if reason := objection(setting.option, value):
            setting.refuse(reason)
        # Of the two shares, the later counts.
        if setting.option in ("rwmixread", "rwmixwrite"):
            self.settings.pop("rwmixread", None)
            self.settings.pop("rwmixwrite", None)
        self.settings[setting.option] = setting


def statements(content: bytes) -> Iterator[tuple[int, str]]:
    """A comment may be in any encoding."""
    text = decoded(io.BufferedReader(io.BytesIO(content)), "replace")
    for number, line in enumerate(text, 1):
        if statement := re.split("[;#\x1a]", line, maxsplit=1)[0].strip():
            yield number, statement


def looks_like_job_file(path: str | os.PathLike[str]) -> bool:
    """By its first statements, or else by its suffix. A pipe cannot be looked into."""
    named = os.fspath(path).lower().endswith(".fio")
    if not os.path.isfile(path):
        return named
    with open(path, "rb") as source:
        lines = [line for _, line in statements(source.read(SNIFFED_BYTES))]
    if lines and SECTION.fullmatch(lines[0]):
        return named or any(is_job_option(line.partition("=")[0].strip()) for line in lines)
    return named and not (lines and re.match(r"\d|fio version", lines[0]))


def within_limit(content: bytes, name: str) -> bytes:
    if len(content) > MOST_BYTES:
        raise InputError(f"{name}: is over 1 MiB, which is too long for a job file")
    return content


def expanded(value: str, place: str) -> str:
    def variable(found: re.Match[str]) -> str:
        if not os.environ.get(found[1]):
            raise InputError(f"{place}: the variable {printable(found[1])} is not set")
        return os.environ[found[1]]

    value = re.sub(r"\$\{(\w+)\}", variable, value.strip()).replace("$pagesize", "4096")
    quoted = len(value) > 1 and value[0] == value[-1] in "\"'"
    return value[1:-1] if quoted else value


class SectionReader:
    def __init__(self) -> None:
        self.jobs: list[Section] = []
        self.defaults = Section("global", "")
        self.current: Section | None = None
        self.includes = 0

    def read(self, content: bytes, name: str, folder: str, included: bool = False) -> None:
        for number, line in statements(content):
            place = f"{name}:{number}"
            if line.startswith("["):
                if included:
                    raise InputError(f"{place}: an included file cannot hold a section")
                self.open_section(line, place)
            elif self.current is None:
                raise InputError(
                    f"{place}: comes before any section; start with [global] or [NAME]"
                )
            elif found := re.fullmatch(r"include\s+(.+)", line):
                self.include(os.path.join(folder, found[1]), place)
            else:
                option, _, value = line.partition("=")
                self.current.set(option.strip(), expanded(value, place), place)

    def open_section(self, line: str, place: str) -> None:
        found = SECTION.fullmatch(line)
        if not found or not found[1].strip():
            raise InputError(f"{place}: a section begins with [NAME], alone on its line")
        if found[1].strip().lower() == "global":
            self.current = self.defaults
            return
        if len(self.jobs) == MOST_JOBS:
            raise InputError(f"{place}: there are over {MOST_JOBS:,} jobs")
        settings = dict(self.defaults.settings)
        settings.pop("name", None)  # it would make every job one
        self.current = Section(printable(found[1].strip()), place, settings)
        self.jobs.append(self.current)

    def include(self, path: str, place: str) -> None:
        self.includes += 1
        if self.includes > MOST_INCLUDES:
            raise InputError(f"{place}: over {MOST_INCLUDES} includes; does a file include itself?")
        name = printable(path)
        if not os.path.isfile(path):
            raise InputError(f"{place}: cannot include {name}, which is not a file")
        with open(path, "rb") as source:
            content = within_limit(source.read(MOST_BYTES + 1), name)
        self.read(content, name, os.path.dirname(path), included=True)


def read_sections(content: bytes, name: str, folder: str) -> list[Section]:
    reader = SectionReader()
    reader.read(within_limit(content, name), name, folder)
    if not reader.jobs:
        raise InputError(f"{name}: has no job; add a section such as [reader]")
    return reader.jobs
