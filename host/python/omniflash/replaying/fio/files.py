"""Which file each job addresses. Jobs that fio would give the same one share a namespace."""

import posixpath
import re

from omniflash.replaying.fio.syntax import Section

# A colon parts the names of a list, unless a backslash comes before it.
BETWEEN_NAMES = re.compile(r"(?<!\\):")


def paths_of(section: Section) -> list[str]:
    """fio puts the directory before every name, even an absolute one."""
    names, folder = (section.settings.get(option) for option in ("filename", "directory"))
    prefix = f"{folder.value}/" if folder and folder.value else ""
    listed = BETWEEN_NAMES.split(names.value) if names else []
    return list(dict.fromkeys(posixpath.normpath(prefix + name) for name in listed if name))


def files_of(sections: list[Section], warnings: list[str]) -> list[str]:
    """One for each section, and empty for one that names none. A list counts as one file."""
    first_with: dict[str, tuple[Section, list[str]]] = {}
    files = []
    for section in sections:
        paths = paths_of(section)
        for path in paths:
            first, its_paths = first_with.setdefault(path, (section, paths))
            if set(its_paths) != set(paths):
                section.settings["filename"].refuse(
                    f"shares only some of its files with job {first.name}; name one file in each"
                )
        if len(paths) > 1:
            setting = section.settings["filename"]
            warnings.append(setting.message("lists several files, which are replayed as one"))
        files.append(":".join(first_with[paths[0]][1]) if paths else "")
    return files
