"""Each format gives the requests that were written in it, however the file was saved."""

import hashlib
import re
import runpy
from pathlib import Path

import pytest

from omniflash import _core
from omniflash.traces import READ, WRITE, read_trace
from tests.support.packing import PACKINGS
from tests.support.traces import FORMATS, read_text, requests_of, sample_requests, text_in

REQUESTS = sample_requests()
SECOND = 10**9


SAVED = {
    "clean": lambda text: text,
    "byte-order mark": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "no final newline": str.rstrip,
    "title": lambda text: "Trace of server 12, May 2024\n\n" + text,
    "comments": lambda text: "# 1 2 3 4 5\n" + text.replace("\n", "\n// a note\n", 7),
    "closing comments": lambda text: text.rstrip() + "  # the last\n",
    "blank lines": lambda text: "\n" + text.replace("\n", "\n \t\n"),
    "upper case": str.upper,
    "lower case": str.lower,
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 unmarked": lambda text: text.encode("utf-16-le"),
    "tar.xz": lambda text: PACKINGS["tar.xz"](text.encode()),
}


@pytest.mark.parametrize("format", FORMATS)
def test_format_is_detected_and_read_however_it_was_saved(tmp_path, format):
    for saved, save in SAVED.items():
        trace = read_text(tmp_path, save(text_in(format, REQUESTS)))
        assert trace.summary()["format"] == format, saved
        assert requests_of(trace) == REQUESTS, saved
        assert trace.warnings == [], saved
        assert trace.sha256 == hashlib.sha256((tmp_path / "input").read_bytes()).hexdigest()


@pytest.mark.parametrize(
    "format", sorted(set(FORMATS) - {"blkparse", "ftrace", "perf", "biosnoop"})
)
@pytest.mark.parametrize("separator", [",", ";", "\t", "|", ", ", "   ", '","'])
def test_any_separator_gives_the_same_requests(tmp_path, format, separator):
    text = text_in(format, REQUESTS)
    if "," in text and separator == "   ":
        text = re.sub(r"(?<=[^,\s]) +", "_", text)
    lines = [line.split("," if "," in text else " ") for line in text.splitlines()]
    quote = '"' if '"' in separator else ""
    text = "".join(f"{quote}{separator.join(line)}{quote}\n" for line in lines)
    assert requests_of(read_text(tmp_path, text)) == REQUESTS


@pytest.mark.parametrize(
    ("format", "header"),
    [
        ("ssdsim", "time device lba size type"),
        ("ssdsim", "a b c d e"),
        ("ssdsim", "# arrival_time device start_sector size op"),
        ("heimdall", "timestamp dev offset size io_type"),
        ("msr", "Timestamp,Hostname,DiskNumber,Type,Offset,Size,ResponseTime"),
        ("spc", "ASU,LBA,Size,Opcode,Timestamp"),
        ("alibaba", "device_id,opcode,offset,length,timestamp"),
        ("flashnet", "ts_record,latency,io_type,size,offset,ts_submit,size_after_replay"),
    ],
)
def test_a_header_over_a_known_format_changes_nothing(tmp_path, format, header):
    trace = read_text(tmp_path, f"{header}\n{text_in(format, REQUESTS)}")
    assert (trace.summary()["format"], requests_of(trace)) == (format, REQUESTS)


@pytest.mark.parametrize("format", FORMATS)
def test_a_named_format_reads_the_same(tmp_path, format):
    assert requests_of(read_text(tmp_path, text_in(format, REQUESTS), format=format)) == REQUESTS


@pytest.mark.parametrize("piece", [1, 2, 7, 64])
def test_pieces_may_end_anywhere(piece):
    text = ("\ufeff" + text_in("spc", REQUESTS).replace("\n", "\xa0\r\n") + "0,1,oops").encode()
    parser = _core.TraceParser("t", "", "", "", "")
    for start in range(0, len(text), piece):
        parser.feed(text[start : start + piece])
    with pytest.raises(_core.InputError, match="t: line 41: 3 fields where 5"):
        parser.finish()


def test_rows_after_the_sample_are_read_like_those_in_it(tmp_path):
    requests = sample_requests(25_000)
    assert requests_of(read_text(tmp_path, text_in("msr", requests))) == requests


@pytest.mark.parametrize("header", ["", "Timestamp,Offset,Size,IOType,VolumeID\n"])
@pytest.mark.parametrize("volume", [0, 1, 1063])
def test_tencent_counts_sectors_and_zero_is_a_read(tmp_path, header, volume):
    rows = ["1538323200,800000,128,0", "1538323200,6338688,8,1", "1538323202,1904106,8,1"]
    trace = read_text(tmp_path, header + "".join(f"{row},{volume}\n" for row in rows))
    assert trace.summary()["format"] == "tencent"
    assert requests_of(trace) == [
        (0, 800000 * 512, 65536, READ),
        (SECOND // 2, 6338688 * 512, 4096, WRITE),
        (2 * SECOND, 1904106 * 512, 4096, WRITE),
    ]


def test_disksim_flags_are_hexadecimal_and_the_low_bit_reads(tmp_path):
    trace = read_text(tmp_path, "0.5 0 8 8 11\n1.5 0 16 8 a\n2.5 0 24 8 0x3\n")
    assert trace.op.tolist() == [READ, WRITE, READ]


def test_spc_rows_may_have_optional_fields(tmp_path):
    trace = read_text(tmp_path, "0,9,512,W,0.5\n0,17,1024,R,0.75,Alpha/NT,3\n")
    assert requests_of(trace) == [(0, 9 * 512, 512, WRITE), (SECOND // 4, 17 * 512, 1024, READ)]


def test_fiu_process_names_may_hold_blanks(tmp_path):
    text = text_in("fiu", REQUESTS).replace("nfsd", "Web Content", 3)
    assert requests_of(read_text(tmp_path, text)) == REQUESTS


@pytest.mark.parametrize(
    "text",
    [
        "time_s;op;offset;size\n1,5;R;4096;8192\n1,75;W;12288;4096\n",
        'time_us,op,offset,size\n"1,000,000",R,"4,096","8,192"\n"1,250,000",W,"12,288","4,096"\n',
        "time\uff08ms\uff09;op;offset;size\n1 000,0;R;4\xa0096;8 192\n1 250,0;W;12 288;4 096\n",
        "time_ms,op,offset,size\n1.0e3,R,0x1000,8192.0\n1.25E+3,W,1.2288e4,4096.0\n",
        "time_s,is_write,lba,sectors\n-0.125,false,8,16\n0.125,TRUE,24,8\n",
        "arrivalTimeMs,isRead,startSector,sizeKB\n0,1,8,8\n250,0,24,4\n",
        "time (µs),rwbs,sector,nr_sector\n0,RM,8,16\n250000,FWS,24,8\n",
        "time,op,offset,size\n2024-02-29T23:59:59.9Z,r,4096,8192\n"
        "2024-03-01 02:00:00.15+02:00,w,12288,4096\n",
        "time,op,offset,size\n1700000000000,r,4096,8192\ntime,op,offset,size\n"
        "1700000000250,w,12288,4096\n",
        ',time_ms,op,offset,size,note\n0,0,r,4096,8192,\n1,250,w,12288,4096,"a, ""b"""\n,,,,,\n',
    ],
)
def test_a_header_names_columns_and_units_and_numbers_may_be_spelled_freely(tmp_path, text):
    trace = read_text(tmp_path, text)
    assert requests_of(trace) == [(0, 4096, 8192, READ), (SECOND // 4, 12288, 4096, WRITE)]
    assert trace.warnings == []


@pytest.mark.parametrize("format", ["vscsi", "iotrace", "wpa", "systor", "tectonic", "vscsistats"])
def test_a_format_known_by_its_header_may_have_its_columns_in_any_order(tmp_path, format):
    lines = text_in(format, REQUESTS).replace("# ", "").replace("#", "").splitlines()
    between = "," if "," in lines[-1] else " "
    text = "".join(",".join([*reversed(line.split(between)), "x"]) + "\n" for line in lines)
    trace = read_text(tmp_path, text)
    assert (trace.summary()["format"], requests_of(trace)) == (format, REQUESTS)


def test_a_path_or_a_numbered_disk_does_not_open_a_comment(tmp_path):
    text = "host,time_ms,op,lba,size,disk\n//a/x,0,r,0,8,disk #1\n//a/x,5,w,0,8,disk #2\n"
    assert read_text(tmp_path, text).summary()["devices"] == 2


def test_names_may_be_in_a_legacy_encoding(tmp_path):
    text = "time (µs),op,lba,size,host\n0,r,0,8,Müller\n5,w,0,8,Möller\n".encode("cp1252")
    summary = read_text(tmp_path, text).summary()
    assert (summary["devices"], summary["time_unit"]) == (2, "us")


def test_the_manuals_table_is_what_the_formats_say():
    script = Path(__file__).parents[4] / "scripts/write_trace_formats.py"
    assert runpy.run_path(str(script))["current"](), f"run {script.name}"


def test_columns_cover_any_other_table(tmp_path):
    text = "".join(f"{size}|x|{op}|{at}|{t}\n" for t, at, size, op in REQUESTS)
    trace = read_text(tmp_path, text, columns="size,_,is_write,offset,time", time_unit="ns")
    assert (requests_of(trace), trace.warnings) == (REQUESTS, [])


# The counts, the shares of reads and the seconds that come with the data.
@pytest.mark.parametrize(
    ("name", "requests", "read_percent", "seconds"),
    [
        ("ms-dtrs.ssdsim-us.txt", 127_043, 89.0, 300.00),
        ("umass-financial1-10k.ssdsim-ns.txt", 10_000, 40.8, 259.60),
        ("mqsim-tpcc-small.mqsim-ns.txt", 6_999, 62.6, 0.14),
        ("msr-src1-10k.msr.csv", 10_000, 0.0, 8055.04),
        ("msr-cut105.heimdall.txt", 10_000, 20.2, 242.90),
        ("cloudphysics-vm.vscsi.csv", 113_872, 41.3, 7200.09),
        ("tencent-cut211.flashnet.csv", 50_000, 65.9, 132.00),
        ("fiu-cheetah-10k.fiu.txt", 9_998, 89.0, 23.57),
        ("ycsb-ext4.blkparse.txt", 9_887, 91.4, 810.38),
        ("fio-randrw-generated.iolog3.txt", 5_088, 70.3, 4.00),
    ],
)
def test_real_traces_need_no_options(data, tmp_path, name, requests, read_percent, seconds):
    (tmp_path / "nameless").symlink_to(data / "traces" / name)
    summary = read_trace(tmp_path / "nameless").summary()
    assert (summary["requests"], summary["skipped"]) == (requests, 0)
    assert round(100 * summary["reads"] / summary["requests"], 1) == read_percent
    assert round(summary["duration_s"], 2) == seconds
