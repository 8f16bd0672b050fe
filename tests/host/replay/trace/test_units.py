"""Units, operations and decimal marks are settled by the file, or it is refused with the option."""

import pytest

from omniflash import InputError
from omniflash.traces import READ, TRIM, WRITE
from tests.support.traces import read_text, requests_of, sample_requests, ssdsim_text, text_in

REQUESTS = sample_requests(300)  # about 660 a second
IN_MICROSECONDS = ssdsim_text([(t // 1000, *rest) for t, *rest in REQUESTS])


def only_warning(trace):
    [warning] = trace.warnings
    return warning


def five_columns(gap, sectors=8, count=200):
    return "".join(f"{n * gap + n % 7} 0 {n * 8} {sectors} {n % 2}\n" for n in range(count))


@pytest.mark.parametrize(("gap", "count"), [(10_000, 2000), (1000, 80), (49_000, 200), (3, 200)])
def test_a_pace_that_suits_two_units_is_refused(tmp_path, gap, count):
    with pytest.raises(InputError, match=r"in ns, or .* in us; give --time-unit"):
        read_text(tmp_path, five_columns(gap, count=count))


def test_a_busy_pace_in_the_formats_own_unit_is_warned_of(tmp_path):
    trace = read_text(tmp_path, five_columns(200_000))
    assert "5,000 requests a second in ns, or 5 in us" in only_warning(trace)
    assert read_text(tmp_path, five_columns(2_000_000)).warnings == []


def test_round_nanoseconds_speak_for_themselves(tmp_path):
    text = "".join(f"{n * 100_000} 0 {n * 8} 8 1\n" for n in range(200))
    assert read_text(tmp_path, text).warnings == []


def test_an_impossible_pace_leaves_the_next_unit(tmp_path):
    trace = read_text(tmp_path, five_columns(3000, sectors=128))
    assert trace.summary()["time_unit"] == "us"
    assert "--time-unit ns overrides" in only_warning(trace)
    assert read_text(tmp_path, five_columns(3000, sectors=128), time_unit="us").warnings == []


def test_a_public_layout_with_other_times_is_refused_unless_it_is_named(tmp_path):
    text = "".join(f"7,R,{n * 4096},4096,{n * 2}\n" for n in range(50))
    with pytest.raises(InputError, match="--time-unit"):
        read_text(tmp_path, text)
    assert read_text(tmp_path, text, format="alibaba").time_ns[1] == 2000


@pytest.mark.parametrize(("unit", "scale"), [("ns", 1), ("s", 10**9)])
def test_a_given_time_unit_is_obeyed_and_an_implausible_rate_names_the_cure(tmp_path, unit, scale):
    trace = read_text(tmp_path, IN_MICROSECONDS, time_unit=unit)
    assert trace.time_ns[-1] == REQUESTS[-1][0] // 1000 * scale
    assert only_warning(trace).endswith("try --time-unit us")


def test_sizes_in_bytes_are_recognised_in_the_ssdsim_layout(tmp_path):
    text = "".join(f"{t} 0 {at} {size} {1 - op}\n" for t, at, size, op in REQUESTS)
    assert requests_of(read_text(tmp_path, text)) == REQUESTS
    assert "--address-unit bytes" in read_text(tmp_path, text, address_unit="sectors").warnings[0]


def test_tiny_requests_name_the_address_unit(tmp_path):
    trace = read_text(tmp_path, ssdsim_text(REQUESTS), address_unit="bytes")
    assert "--address-unit sectors" in only_warning(trace)


def test_the_address_unit_leaves_alone_sizes_that_have_their_own(tmp_path):
    trace = read_text(tmp_path, text_in("spc", REQUESTS), address_unit="sectors")
    assert requests_of(trace) == REQUESTS


@pytest.mark.parametrize(
    ("header", "row", "cure"),
    [
        ("time,op,lba,sectors", "{n}00,r,{n},8", "--time-unit"),
        ("time,op,lba,sectors", "{n}.125,r,{n},8", "--time-unit"),
        ("time_us,op,offset,size", "{n},r,{n},3", "sizes; give --address-unit"),
        ("time_us,op,offset,size", "{n},r,{n},1024", "sizes; give --address-unit"),
        ("time_us,op,offset_bytes,size", "{n},r,{n},8", "sizes; give --address-unit"),
        ("time_us,op,block,size", "{n},r,{n},4096", "offsets; give --address-unit"),
        ("time_us,op,offset,sectors", "{n},r,{n}000000000,8", "offsets; give --address-unit"),
        ("time_us,x,op,lba,sectors,y", "{n},x,1,{n},8,y", "--columns time,_,is_read,offset,size"),
        ("time_us,op,lba,sectors", "{n},42,{n},8", "--columns time,scsi_decimal,offset,size"),
        ("time_us;op;lba;sectors", "{n},500;r;{n};8", "decimal mark or a mark between thousands"),
        ("time_us;op;lba;sectors", "{n};r;{n}.000;8", "decimal mark or a mark between thousands"),
        ("time_us,op,lba,size_kb", "{n},r,{n},4.096", 'size "4.096"'),
    ],
)
def test_a_table_that_could_mean_two_things_is_refused(tmp_path, header, row, cure):
    text = "\n".join([header, *(row.format(n=n) for n in range(1, 30))])
    with pytest.raises(InputError, match=cure):
        read_text(tmp_path, text)


@pytest.mark.parametrize(
    ("name", "value", "op"),
    [
        ("is_read", 1, READ),
        ("is_write", 1, WRITE),
        ("scsi_decimal", 42, WRITE),
        ("scsi_hex", 42, TRIM),
    ],
)
def test_columns_say_what_numbers_mean_and_keep_the_headers_units(tmp_path, name, value, op):
    text = f"time_us,op,lba,sectors\n0,{value},8,8\n5,{value},16,8\n"
    trace = read_text(tmp_path, text, columns=f"time,{name},offset,size")
    assert requests_of(trace) == [(0, 4096, 4096, op), (5000, 8192, 4096, op)]


def test_a_header_over_five_columns_warns_of_what_1_means(tmp_path):
    trace = read_text(tmp_path, "time device lba size type\n" + ssdsim_text(REQUESTS))
    assert "is_read or is_write" in only_warning(trace)


@pytest.mark.parametrize(
    ("early", "late", "cause"),
    [
        ("{n};28;8;8", "1,500;28;8;8", "could have a decimal mark"),
        ("{n},5;28;8;8", "20000.5;28;8;8", "in another way"),
        ("{n};28;8;8", "20000;40;8;8", 'operation "40"'),
        ("{n};40;8;8", "20000;28;8;8", 'operation "28"'),
    ],
)
def test_a_late_row_that_breaks_what_the_first_settled_is_refused(tmp_path, early, late, cause):
    rows = ["time_ms;op;lba;sectors", *(early.format(n=n) for n in range(10_100)), late]
    with pytest.raises(InputError, match=f"line 10102: .*{cause}"):
        read_text(tmp_path, "\n".join(rows))
