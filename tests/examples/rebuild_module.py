"""`make` for a copy of hls/ in the current folder, without a whole new build.

It runs the real build's commands for whatever includes the registry of policies, and links the
Python module again with those objects first.
"""

import filecmp
import re
import shlex
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build/cmake"
REGISTRY = "hls/ftl/policies/registry.hpp"


def ninja(*arguments):
    return subprocess.check_output(["ninja", "-t", *arguments], cwd=BUILD, text=True)


def run_again(target, program, output, first_arguments):
    (line,) = [part for part in ninja("commands", "-s", target).split("&&") if " -o " in part]
    words = shlex.split(line)
    words[words.index("-o") + 1] = output
    if "-MF" in words:
        words[words.index("-MF") + 1] = f"{output}.d"
    after = next(index for index, word in enumerate(words) if word.startswith("-"))
    subprocess.run([program, *first_arguments, *words[after:]], cwd=BUILD, check=True)


if not filecmp.cmp(REGISTRY, ROOT / REGISTRY, shallow=False):
    here = Path.cwd()
    users = [entry.split(":")[0] for entry in ninja("deps").split("\n\n") if REGISTRY in entry]
    objects = []
    for target in filter(re.compile(r"CMakeFiles/omniflash_").match, users):
        objects.append(here / f"{len(objects)}.o")
        run_again(target, "c++", objects[-1], [f"-I{here}"])
    (module,) = (here / "host/python/omniflash").glob("_core*.so")
    built = ROOT / module.relative_to(here)
    run_again(built, "c++", module, objects)
