"""The two short programs: C++ on what `cmake --install` gives, and Python."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import release

ROOT = Path(__file__).resolve().parents[2]


def run(*command):
    result = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", ROOT / "build/cmake", "--prefix", folder / "prefix")
    return (folder / "prefix").rename(folder / "moved prefix")


def build_on(prefix, source, build):
    run("cmake", "-S", source, "-B", build, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", build)
    return build


def test_a_few_headers_are_installed_and_each_compiles_alone(prefix):
    assert sorted(path.name for path in prefix.iterdir()) == ["include", "lib"]
    folder = prefix / "include/omniflash"
    assert sorted(path.name for path in folder.iterdir()) == ["driver", "host"]
    headers = [path for path in folder.rglob("*") if path.is_file()]
    assert 0 < len(headers) <= 30
    manual = (ROOT / "docs/reference/cpp.md").read_text()
    for header in headers:
        assert f"`{header.relative_to(folder)}`" in manual
        source = f'#include "{header}"\n'
        flags = ["-std=c++20", "-Wall", "-Werror", "-fsyntax-only", f"-I{folder}", "-xc++"]
        subprocess.run(["g++", *flags, "-"], input=source, text=True, check=True)


def test_the_cpp_programs_of_the_release_run_unchanged(prefix, tmp_path, cli):
    source = release.export("examples/checksum", tmp_path)
    (compute,) = release.code_blocks("docs/compute.md", "cpp")
    (deadlines,) = release.code_blocks("docs/deadlines.md", "cpp")
    include, compute = compute.split("\n", 1)
    (source / "include.inc").write_text(include + "\n")
    (source / "compute.inc").write_text(compute)
    (source / "deadlines.inc").write_text(deadlines)
    shutil.copy(Path(__file__).with_name("release_docs.cpp.in"), source / "docs.cpp")
    with (source / "CMakeLists.txt").open("a") as lists:
        print("add_executable(docs docs.cpp)", file=lists)
        print("target_link_libraries(docs PRIVATE omniflash::omniflash)", file=lists)
    build = build_on(prefix, source, tmp_path / "build")
    (tmp_path / "data.bin").write_text("123456789")
    assert run(build / "checksum", tmp_path / "data.bin") == "e3069283, 9 bytes on the device\n"
    cli("format", tmp_path / "drive.img", "--profile", "small")
    cli("put", tmp_path / "drive.img", tmp_path / "data.bin", "data.bin")
    assert subprocess.check_output([build / "docs"], cwd=tmp_path) == b"e3069283\n7 in time\n"


def test_a_cpp_program_builds_on_the_installed_package(prefix, tmp_path):
    build = build_on(prefix, ROOT / "examples/checksum", tmp_path / "build")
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
