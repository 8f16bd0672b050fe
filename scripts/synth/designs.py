"""Finds what can be synthesised: every kernel, and every design that has a synth.toml.

A synth.toml may lie anywhere under rtl/, and each of its keys is optional:

    name = "device"              # its key in summary.json; the folder's name by default
    top = "omni_top"             # NAME_kernel by default
    sources = ["build/a.sv"]     # read before those in the files.f beside it
    separate = ["omni_lane"]     # modules to synthesise once on their own, and multiply
    black_boxes = ["omni_ftl"]   # modules to leave out
    includes = ["rain"]          # designs behind those black boxes, whose area is added
"""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


@dataclass
class Design:
    name: str
    top: str
    sources: list[Path]
    separate: list[str] = field(default_factory=list)
    black_boxes: list[str] = field(default_factory=list)
    includes: list[str] = field(default_factory=list)
    parameters: list[str] = field(default_factory=list)


def read_file_list(path: Path, root: Path = ROOT) -> list[Path]:
    lines = (line.strip() for line in path.read_text().splitlines())
    return [root / line for line in lines if line and not line.startswith(("//", "#"))]


def load_design(folder: Path, root: Path = ROOT) -> Design:
    settings_file, file_list = folder / "synth.toml", folder / "files.f"
    settings = tomllib.loads(settings_file.read_text()) if settings_file.exists() else {}
    name = settings.pop("name", folder.name)
    sources = [root / source for source in settings.pop("sources", [])]
    if file_list.exists():
        sources += read_file_list(file_list, root)
    return Design(name, settings.pop("top", f"{name}_kernel"), sources, **settings)


def kernel_folders() -> list[Path]:
    return sorted(path.parent for path in ROOT.glob("rtl/kernels/*/files.f"))


def all_designs() -> dict[str, Design]:
    folders = [*kernel_folders(), *sorted(path.parent for path in ROOT.glob("rtl/**/synth.toml"))]
    return {design.name: design for design in map(load_design, folders)}
