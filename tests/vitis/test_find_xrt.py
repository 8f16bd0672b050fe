"""What the build makes of each release's layout of XRT's headers."""

import pytest

from tests.vitis.support import ROOT, run

OLD = ("version.h", "experimental/xrt_ip.h")
NEW = ("xrt/detail/version.h", "xrt/experimental/xrt_ip.h")
NEWEST = ("xrt/detail/version-slim.h", "xrt/experimental/xrt_ip.h")


@pytest.mark.parametrize(
    ("version", "layout", "used", "warned"),
    [
        ("2.12", OLD, False, True),
        ("2.8", OLD, False, True),
        ("2.13", OLD, True, False),
        ("2.19", NEW, True, False),
        ("2.25", NEWEST, True, False),
        ("3.0", NEWEST, True, True),
    ],
)
def test_a_release_outside_the_range_is_told_the_range(tmp_path, version, layout, used, warned):
    include = tmp_path / "include"
    for name in ("xrt/xrt_bo.h", *layout):
        (include / name).parent.mkdir(parents=True, exist_ok=True)
        (include / name).touch()
    (include / layout[0]).write_text(f'static const char xrt_build_version[] = "{version}.77";')
    script = tmp_path / "ask.cmake"
    script.write_text(
        f'include({ROOT}/cmake/find_xrt.cmake)\nmessage(STATUS "${{XRT_INCLUDE_DIRS}}")'
    )
    told = run(
        "cmake", "-E", "env", f"XILINX_XRT={tmp_path}", "cmake", "-DXRT_LIBRARY=given", "-P", script
    )
    folders = told.stdout.removeprefix("--").strip().split(";")
    assert any((tmp_path / folder / "experimental/xrt_ip.h").exists() for folder in folders) == used
    warning = f"has XRT {version}, and omniflash supports XRT 2.13 (2022.1) to 2.25"
    assert (warning in " ".join(told.stderr.split())) == warned
