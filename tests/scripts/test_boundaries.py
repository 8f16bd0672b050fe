"""`make lint-boundaries`, on a copy of the source with one crossing planted in it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def check_includes(root):
    command = [sys.executable, ROOT / "scripts/check_boundaries.py", root]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("file", "line", "complaint"),
    [
        ("host/open/a.cpp", '#include "hls/ftl/state.hpp"', "host/open may not use hls"),
        ("host/serve/nbd/a.cpp", "# include <sim/model/card.hpp>", "may not use sim/model"),
        ("host/files/a.hpp", '#include "host/runtime/cache/file.hpp"', "not use host/runtime"),
        ("hls/ftl/a.hpp", '#include "driver/device.hpp"', "hls may not use driver,"),
        ("driver/abi/a.hpp", '#include "driver/base/error.hpp"', "may not use driver/base"),
        ("rtl/top/a.sv", '`include "sim/rtl/a.svh"', "rtl may not use sim/rtl"),
        ("host/files/a.cpp", '#include "../open/drive.hpp"', "from the root"),
        ("host/attic/a.cpp", "", "is in no room"),
    ],
)
def test_an_include_across_a_boundary_is_refused(tmp_path, file, line, complaint):
    (tmp_path / "host/runtime").mkdir(parents=True)
    (tmp_path / "host/runtime/a.cpp").write_text('#include "host/files/store.hpp"\n')
    assert check_includes(tmp_path).returncode == 0
    (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / file).write_text(line + "\n")
    result = check_includes(tmp_path)
    assert result.returncode == 1
    assert result.stdout.startswith(file) and complaint in result.stdout


def test_an_import_from_a_higher_layer_is_refused(tmp_path):
    sources = shutil.ignore_patterns("*.so", "__pycache__")
    shutil.copytree(ROOT / "host/python/omniflash", tmp_path / "omniflash", ignore=sources)
    (tmp_path / "omniflash/base/planted.py").write_text("import omniflash.cli\n")
    linter = Path(sys.executable).with_name("lint-imports")
    command = [linter, "--no-cache", "--config", ROOT / "pyproject.toml"]
    # -S leaves out the hook that would find the checkout's own package first.
    paths = {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
    result = subprocess.run(
        [sys.executable, "-S", *command], cwd=tmp_path, env=paths, capture_output=True, text=True
    )
    assert result.returncode == 1
    assert "omniflash.base.planted -> omniflash.cli" in result.stdout
