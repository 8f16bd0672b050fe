import random

import pytest

import omniflash
from omniflash import _twins, kernel_bench
from omniflash.kernel_bench import KERNELS, knn

STREAMS = ["--only=crc32c", "--only=lz4_compress", "--only=lz4_decompress"]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bench")
    words = random.Random(0).choices([b"flash ", b"page ", b"parity ", b"stripe\n"], k=15_000)
    (folder / "[red]words.txt").write_bytes(b"".join(words))
    (folder / "noise.bin").write_bytes(random.Random(1).randbytes(5_000))
    return sorted(folder.iterdir())


def test_without_files_measures_every_kernel_on_synthetic_data(cli):
    document = cli.json("bench", "kernels", "--dimension=256")
    assert (document["clock"], document["data"]) == ("Verilator cycles", "synthetic")
    for name in KERNELS:
        figures = document[name]
        assert figures["bytes_per_clock"] == figures["bytes"] / figures["cycles"]
    # One clock for each beat, and the pipeline once.
    assert document["crc32c"]["cycles"] == document["crc32c"]["bytes"] // 64 + 10
    assert document["grep"]["bytes_per_clock"] >= 60 and document["grep"]["strings"] == 16
    for name in ("knn_u8", "knn_f32"):
        scans = [document[name], *document[name]["others"]]
        assert [(one["dimension"], one["k"]) for one in scans] == [(128, 10), (128, 128), (256, 10)]
        assert document[name]["bytes"] >= 4 << 20
    for name in ("knn_f32_q32", "knn_f16_q32"):
        figures = document[name]
        assert figures["bytes_per_clock"] > 8 and figures["queries"] == 32
        assert figures["rows_passed"] < 1.2 * figures["rows_nearest"]


def test_totals_are_all_bytes_over_all_cycles(cli, files):
    document = cli.json("bench", "kernels", *STREAMS, *files)
    assert document["data"] == "files"
    assert document["crc32c"]["bytes"] == sum(path.stat().st_size for path in files)
    for name in ("lz4_compress", "lz4_decompress"):
        each = document[name]["files"]
        assert [one["name"] for one in each] == list(map(str, files))
        cycles = sum(one["cycles"] for one in each)
        assert document[name]["bytes_per_clock"] == document["crc32c"]["bytes"] / cycles


def test_an_empty_file_is_left_out_with_a_warning(cli, files, tmp_path):
    (tmp_path / "empty").touch()
    result = cli("bench", "kernels", *STREAMS, tmp_path / "empty", *files)
    assert "empty, so it is left out" in result.stderr
    assert "assumed 300 MHz" in result.stdout
    assert "[red]words.txt" in result.stdout
    assert "nothing to measure" in cli("bench", "kernels", tmp_path / "empty", status=2).stderr


def test_bad_arguments_are_named(cli, tmp_path):
    assert "missing.bin" in cli("bench", "kernels", tmp_path / "missing.bin", status=2).stderr
    assert "1 to 4096" in cli("bench", "kernels", "--dimension=0", status=2).stderr


@pytest.mark.parametrize("name", KERNELS)
def test_a_wrong_output_gives_an_error_and_no_figure(name, files, monkeypatch):
    class Faulty(_twins.Twin):
        def run(self, messages):
            cycles, results = super().run(messages)
            code, value, output = results[-1]
            return cycles, [*results[:-1], (code, value, bytes(byte ^ 1 for byte in output))]

    monkeypatch.setattr(_twins, "Twin", Faulty)
    monkeypatch.setattr(knn, "BASE_BYTES", 1 << 16)
    with pytest.raises(omniflash.Error, match=f"the {name} twin disagrees with"):
        kernel_bench.measure(files, only=[name])


def test_a_build_without_verilator_says_how_to_get_the_twins(monkeypatch):
    monkeypatch.setattr(kernel_bench, "find_spec", lambda _: None)
    with pytest.raises(omniflash.Error, match="without RTL=0"):
        kernel_bench.measure()


def test_an_unknown_twin_is_refused():
    with pytest.raises(omniflash.InputError, match="no twin named sha256"):
        _twins.Twin("sha256")
