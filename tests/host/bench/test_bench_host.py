from omniflash.bench.host import Row, best_times


def test_times_each_kernel_beside_its_library(cli, tmp_path):
    sample = tmp_path / "sample"
    sample.write_bytes(b"".join(b"line %d\n" % number for number in range(20_000)))
    report = cli.json("bench", "host", sample, "--only", "kernels", "--rounds", 1)
    assert [(row["name"], row["reference"]) for row in report["rows"]] == [
        ("CRC32C", "ISA-L crc32_iscsi"),
        ("LZ4 compress", "LZ4_compress_default"),
        ("LZ4 decompress", "LZ4_decompress_safe"),
        ("LZ4 write a frame", "LZ4F_compressFrame"),
        ("LZ4 read a frame", "LZ4F_decompress"),
    ]
    for row in report["rows"]:
        assert row["bytes"] == sample.stat().st_size
        assert row["seconds"] > 0 and row["reference_seconds"] > 0


def test_half_the_librarys_time_is_twice_its_speed():
    assert Row("ours", 1.5, "theirs", 3.0).relative_speed == 2
    assert Row("ours", 1.5).relative_speed is None


def test_prints_a_table_for_generated_text(cli):
    assert "GB/s" in cli("bench", "host", "--only", "kernels", "--rounds", 1).stdout


def test_refuses_bad_input_by_name(cli, tmp_path):
    (tmp_path / "empty").touch()
    command = ("bench", "host", "--only", "kernels")
    assert "empty: empty" in cli(*command, tmp_path / "empty", status=2).stderr
    assert "absent" in cli(*command, tmp_path / "absent", status=2).stderr
    assert "--rounds" in cli(*command, "--rounds", 0, status=2).stderr


def test_calls_take_turns_in_alternating_order():
    calls = []
    best_times([lambda: calls.append("a"), lambda: calls.append("b")], rounds=3)
    assert "".join(calls) == "abbaab"
