"""The two short programs: C++ on what `cmake --install` gives, and Python."""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def run(*command):
    result = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_a_cpp_program_builds_on_the_installed_package(tmp_path):
    run("cmake", "--install", ROOT / "build/cmake", "--prefix", tmp_path / "prefix")
    prefix = (tmp_path / "prefix").rename(tmp_path / "moved prefix")
    assert sorted(path.name for path in prefix.iterdir()) == ["include", "lib"]
    headers = prefix / "include/omniflash"
    text = "".join(header.read_text() for header in headers.rglob("*.hpp"))
    included = set(re.findall(r'^#include "(.*)"', text, re.M))
    assert included and [name for name in included if not (headers / name).exists()] == []
    build = tmp_path / "build"
    source = ROOT / "examples/checksum"
    run("cmake", "-S", source, "-B", build, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", build)
    (tmp_path / "digits").write_text("123456789")
    assert run(build / "checksum", tmp_path / "digits") == "e3069283, 9 bytes on the device\n"

    on_card = [build / "checksum", tmp_path / "digits", tmp_path / "none.xclbin"]
    failure = subprocess.run(on_card, capture_output=True, text=True)
    has_module = (prefix / "lib/libomniflash_xrt.so").exists()
    assert failure.returncode == 1
    assert ("built without XRT" in failure.stderr) != has_module


def test_the_python_program_finds_the_rows_that_its_queries_came_from():
    first, second = run(sys.executable, ROOT / "examples/neighbours.py").splitlines()
    assert first.startswith("nearest: row 7 at 0.0064")
    assert second.startswith("nearest: row 1234 at 0.0064")
