"""Does what each tutorial says, in a copy of the checkout."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BLOCK = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```', re.M | re.S)


@pytest.fixture
def clone(tmp_path):
    """The parts of a built checkout that the tutorials use. Its `make` is rebuild_module.py."""
    for folder in ("examples", "hls", "host/python/omniflash"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    programs = tmp_path / ".venv/bin"
    programs.mkdir(parents=True)
    (programs / "activate").touch()
    # -S leaves out the hook that would find the checkout's own package first.
    search = os.pathsep.join([str(tmp_path / "host/python"), *sys.path])
    python = f'PYTHONPATH="{search}" exec "{sys.executable}" -S'
    rebuild = Path(__file__).with_name("rebuild_module.py")
    for name, words in {"python": "", "omniflash": "-m omniflash", "make": f'"{rebuild}"'}.items():
        (programs / name).write_text(f'#!/bin/sh\n{python} {words} "$@"\n')
        (programs / name).chmod(0o755)
    return tmp_path


def shell(script, clone):
    env = os.environ | {"PATH": f"{clone}/.venv/bin:{os.environ['PATH']}"}
    done = subprocess.run(["bash", "-ec", script], cwd=clone, env=env, capture_output=True)
    assert done.returncode == 0, (done.stdout + done.stderr).decode()
    return done.stdout.decode()


def steps_of(page):
    blocks = BLOCK.findall((ROOT / "docs/tutorial" / page).read_text())
    assert all(language == "sh" or name for language, name, _ in blocks)
    return [f"cat > {name} <<'END'\n{text}END\n" if name else text for _, name, text in blocks]


def test_from_a_trace_to_a_figure(clone):
    output = shell("".join(steps_of("1-trace.md")), clone)
    assert all(policy in output for policy in ("base", "ttflash", "omni-nogc"))
    for figure in ("tail.pdf", "speeds.pdf"):
        assert (clone / "build/tutorial" / figure).read_bytes().startswith(b"%PDF")
    assert "<svg" in (clone / "build/tutorial/report.html").read_text()


def test_from_vectors_to_a_search_on_the_card(clone):
    output = shell("".join(["exec 2>&1\n", *steps_of("2-search.md")]), clone)
    device, host, _ = map(float, re.findall(r"in ([\d.]+) ms of simulated time", output))
    assert device < host
    assert "assumed" in output and "nearest rows: [7, 1234]" in output
    cold, cached = (int(count) for count in re.findall(r"'device_bytes': (\d+)", output))
    assert cold > 12_800_000 / 2 and cached == 0


def test_from_an_idea_to_a_new_policy(clone):
    *steps, measure = steps_of("3-policy.md")
    output = shell("".join(steps) + measure.strip() + " --json", clone)
    runs = json.loads(output)["runs"]
    assert runs["oldest"]["verified_pages"] > 0 and runs["oldest"]["mismatches"] == 0
    assert runs["oldest"]["write_amplification"] > runs["omni"]["write_amplification"]
