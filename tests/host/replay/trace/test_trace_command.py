import gzip

from tests.support.traces import text_in

TEXT = text_in("msr", [(0, 0, 4096, 0), (2_500_000_000, 8192, 1024, 1), (10**9, 512, 512, 0)])


def test_json_has_the_promised_keys_and_warnings_go_to_standard_error(cli, tmp_path):
    (tmp_path / "t").write_text(TEXT)
    promised = {"format": "msr", "requests": 3, "reads": 2, "writes": 1}
    promised |= {"read_bytes": 4608, "write_bytes": 1024, "duration_s": 2.5}
    assert cli.json("trace", tmp_path / "t").items() >= promised.items()
    table = cli("trace", tmp_path / "t")
    assert "Read as MSR Cambridge CSV" in table.stdout
    assert "sorted by time" in table.stderr


def test_standard_input_may_be_compressed(cli, tmp_path):
    (tmp_path / "t").write_bytes(gzip.compress(TEXT.encode()))
    with open(tmp_path / "t", "rb") as source:
        assert cli.json("trace", "-", stdin=source)["requests"] == 3


def test_synthetic_is_a_workload_unless_a_file_has_that_name(cli, tmp_path):
    assert cli.json("trace", "synthetic", cwd=tmp_path)["synthetic"]
    (tmp_path / "synthetic").write_text(TEXT)
    assert cli.json("trace", "synthetic", cwd=tmp_path)["requests"] == 3


def test_bad_input_exits_with_2_and_prints_no_result(cli, tmp_path):
    result = cli("trace", "-", "--json", input=TEXT + "oops\n", status=2)
    assert (result.stdout, "standard input: line 4" in result.stderr) == ("", True)
    assert "absent" in cli("trace", tmp_path / "absent", status=2).stderr
