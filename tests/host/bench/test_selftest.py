"""`selftest` and `doctor` where there is no card."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from omniflash.bench import doctor

KERNELS = ["copy", "crc32c", "rain", "lz4_compress", "lz4_decompress", "xxh32", "grep"]
KERNELS += ["knn_u8", "knn_f32", "knn_screen"]


@pytest.mark.parametrize("backend", ["model", "rtl"])
def test_selftest_passes_on_each_simulator_that_doctor_finds(cli, backend):
    finding = cli.json("doctor")["backends"][backend]
    if not finding["works"]:
        assert finding["detail"] in cli("selftest", "--backend", backend, status=1).stderr
        return
    report = cli.json("selftest", "--backend", backend, "--set", "buffer_bytes=256KiB")
    assert list(report["checks"]) == ["registers", "card memory", "queues", *KERNELS, "flash"]
    assert {check["verdict"] for check in report["checks"].values()} == {"passed"}


def test_a_check_that_did_not_run_is_not_called_passed(cli):
    assert "peer-to-peer    skipped" in cli("selftest", "--profile", "smartssd").stdout


def test_with_no_card_every_command_gives_the_cause_that_doctor_does(cli, tmp_path):
    finding = doctor.backends()["xrt"]
    if finding.works:
        pytest.skip("this machine has a card")
    assert "no card" in finding.detail or "XRT" in finding.detail
    image = tmp_path / "drive.img"
    for command in (["selftest"], ["crc", __file__], ["replay", "synthetic"], ["format", image]):
        failure = cli(*command, "--backend", "xrt", status=1)
        assert failure.stderr == f"omniflash: error: {finding.detail}\n"
    assert not image.exists()


def test_a_module_that_cannot_be_loaded_costs_only_its_backend(cli, tmp_path):
    broken = {**os.environ, "OMNIFLASH_XRT_MODULE": str(tmp_path / "gone.so")}
    backends = cli.json("doctor", env=broken)["backends"]
    assert "cannot load XRT" in backends["xrt"]["detail"]
    assert backends["model"]["works"]


def test_doctor_says_that_there_is_no_rdma_device(cli):
    if any(Path("/sys/class/infiniband").glob("*")):
        pytest.skip("this machine has an RDMA device")
    finding = cli.json("doctor")["features"]["serve --nvme-rdma"]
    assert not finding["works"] and "no RDMA device" in finding["detail"]


def test_a_library_that_does_not_load_is_one_message(tmp_path):
    (tmp_path / "libibverbs.so.1").write_text("not a library")
    broken = {**os.environ, "LD_LIBRARY_PATH": str(tmp_path)}
    command = [sys.executable, "-m", "omniflash", "doctor"]
    failure = subprocess.run(command, env=broken, capture_output=True, text=True)
    [message] = failure.stderr.splitlines()
    assert failure.returncode == 1 and "libibverbs.so.1" in message and "install.md" in message


def test_the_options_of_a_card_need_its_backend(cli):
    assert "--xclbin needs --backend xrt" in cli("selftest", "--xclbin", "a", status=2).stderr
