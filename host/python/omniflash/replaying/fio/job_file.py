"""A whole job file: its jobs, their groups, and where their files lie on the drive."""

import hashlib
import os
import sys
from collections import Counter
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import replace

from omniflash import _core
from omniflash._core import InputError
from omniflash.replaying.fio.files import files_of
from omniflash.replaying.fio.handles import HIGHEST
from omniflash.replaying.fio.options import IGNORED, canonical
from omniflash.replaying.fio.syntax import MOST_BYTES, MOST_JOBS, Section, read_sections
from omniflash.replaying.fio.translate import Translation
from omniflash.traces import printable

# Any job fits in this, so faults that do not depend on the drive show at once.
ANY_NAMESPACE = _core.ReplayNamespace(0, 2**62, HIGHEST + 1)


class JobFile:
    """The jobs of one fio file. It never changes, so threads may share it."""

    synthetic = False

    def __init__(self, sections: list[Section], name: str, sha256: str) -> None:
        self.sections, self.name = sections, name
        #: Of the file as it is stored.
        self.sha256 = sha256
        warnings: list[str] = []
        self.translations = [Translation(section, warnings) for section in sections]
        if sum(it.copies for it in self.translations) > MOST_JOBS:
            raise InputError(f"{name}: with numjobs, there are over {MOST_JOBS:,} jobs")
        seen: Counter[str] = Counter()
        group = 0
        for it in self.translations:
            given = it.section.settings.get("name")
            label = printable(given.value) if given and given.value else it.section.name
            seen[label] += 1
            it.job.name = label if seen[label] == 1 else f"{label}#{seen[label]}"
            it.job.group = group = group + it.values.switch("stonewall")
        ending = {it.job.group for it in self.translations if it.values.switch("exitall")}
        for it in self.translations:
            it.job.ends_group = it.job.group in ending
        self.file_of_job = files_of(sections, warnings)
        self.files = list(dict.fromkeys(self.file_of_job))
        for it in self.translations:
            it.jobs(ANY_NAMESPACE)
        self.warnings = list(dict.fromkeys(warnings))

    def __reduce__(self) -> tuple[type["JobFile"], tuple[list[Section], str, str]]:
        return JobFile, (self.sections, self.name, self.sha256)

    @property
    def notes(self) -> list[str]:
        """What was assumed."""
        if len(self.files) > 1:
            return [f"Each of the {len(self.files)} files is a tenant, with an equal namespace."]
        if sum(it.copies for it in self.translations) > 1 and self.files == [""]:
            return ["No job has a filename, so they all address the drive from its start."]
        return []

    def jobs(self, options: _core.ReplayOptions) -> list[_core.Job]:
        """For the drive of these options, which are given a tenant for each file."""
        options.tenants = len(self.files)
        files = dict(zip(self.files, _core.replay_namespaces(options), strict=True))
        placed = zip(self.translations, self.file_of_job, strict=True)
        return [job for it, file in placed for job in it.jobs(files[file])]

    def changed(self, changes: Mapping[str, object], flag: str = "--set") -> "JobFile":
        """With each JOB.OPTION set. A plain OPTION, or global.OPTION, is set in every job."""
        sections = [replace(section, settings=dict(section.settings)) for section in self.sections]
        for name, value in changes.items():
            job, _, option = name.rpartition(".")
            chosen = [
                section
                for section, it in zip(sections, self.translations, strict=True)
                if job in ("", "global", section.name, it.job.name)
            ]
            place = f"{flag} {printable(name)}"
            if not chosen:
                known = ", ".join(it.job.name for it in self.translations)
                raise InputError(f"{place}: {self.name} has no such job; it has {known}")
            if canonical(option) in IGNORED:
                raise InputError(f"{place}: concerns only the host, so it would change nothing")
            for section in chosen:
                section.set(option, str(int(value) if isinstance(value, bool) else value), place)
        return JobFile(sections, self.name, self.sha256)

    def text(self) -> str:
        """A job file for fio or for a replay, with every default and change written out."""
        return "\n".join(
            f"[{it.name}]\n" + "".join(f"{printable(str(one))}\n" for one in it.settings.values())
            for it in self.sections
        )


def parse_job_file(content: str | bytes, name: str = "the jobs", folder: str = "") -> JobFile:
    """From a job file's content. What it includes is looked for in `folder`."""
    stored = content.encode() if isinstance(content, str) else content
    return JobFile(read_sections(stored, name, folder), name, hashlib.sha256(stored).hexdigest())


def read_job_file(path: str | os.PathLike[str]) -> JobFile:
    """Read a job file; "-" is standard input. Raises InputError with the line and the cause."""
    piped = path == "-"
    with nullcontext(sys.stdin.buffer) if piped else open(path, "rb") as source:
        content = source.read(MOST_BYTES + 1)
    name = "standard input" if piped else printable(os.fspath(path))
    return parse_job_file(content, name, os.path.dirname(path))
