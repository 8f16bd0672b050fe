"""Tenants and placement handles in job files. The figures are simulated, so they never vary."""

import pytest

import omniflash
from omniflash.base.profiles import load_profile
from omniflash.replaying.fio import parse_job_file
from omniflash.replaying.settings import Settings

# The dies of `tlc-small` with a sixteenth of its flash.
TINY = ["page_bytes=4KiB", "pages_per_block=12", "blocks_per_plane=256", "export_share=0.6"]
TINY += ["buffer_bytes=1MiB"]


def job_file(*sections):
    return parse_job_file("\n".join(" ".join(sections).split()))


def handles_of(options):
    drive = Settings().native(load_profile("tlc-small"), "omni")
    return job_file("[j] rw=write", options).jobs(drive)[0].handles


@pytest.mark.parametrize(
    ("options", "handles"),
    [
        ("", []),
        ("fdp_pli=1", []),
        ("fdp=0 dataplacement=none", []),
        ("fdp=1 fdp_pli=2 rw=read", []),
        ("fdp=1", [0, 1, 2, 3, 4, 5]),
        ("fdp=1 fdp_pli=2", [2]),
        ("fdp fdp_pli=5,0x1,03,1,", [1, 1, 3, 5]),
        ("dataplacement=fdp plids=0,2-4 plid_select=random", [0, 2, 3, 4]),
        ("data_placement=fdp fdp_pli=1 plids=3", [3]),
    ],
)
def test_a_job_names_handles_as_fio_does(options, handles):
    assert handles_of(options) == handles


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("fdp=1 fdp_pli=6", ":4: fdp_pli=6 names handle 6, and the last .* is 5"),
        ("fdp=1 fdp_pli=010", "names handle 8"),
        ("fdp=1 fdp_pli=hot", "must list handles by number"),
        ("fdp=1 fdp_pli=", "must list handles by number"),
        ("fdp=1 plids=3-1", "ranges that rise"),
        ("fdp=1 plids=0-128", "over 128"),
        ("fdp=1 plid_select=scheme", "roundrobin or random"),
        ("dataplacement=streams", "none or fdp"),
        ("fdp=1 dp_scheme=zones.csv", "not supported"),
    ],
)
def test_a_handle_that_cannot_be_had_is_refused(options, cause):
    with pytest.raises(omniflash.InputError, match=cause):
        handles_of(options)


@pytest.mark.parametrize("drive", [{"profile": "small"}, {"profile": "tlc-small", "drives": 3}])
def test_only_one_drive_of_the_log_layout_has_handles(drive):
    with pytest.raises(omniflash.InputError, match=r":3: fdp=1 needs placement handles"):
        omniflash.replay(job_file("[j] rw=write fdp=1"), "omni", **drive)


def test_a_list_with_placement_off_gets_a_warning():
    assert "does nothing without fdp=1" in job_file("[j] rw=write fdp_pli=1").warnings[0]


def test_handles_that_part_two_lifetimes_cut_settled_amplification():
    def waf(first, second):
        jobs = job_file(
            "[global] rw=write size=50% time_based ramp_time=200ms runtime=1 iodepth=8 fdp=1",
            f"[fast] rate=90m {first} [slow] offset=50% rate=30m {second}",
        )
        options = {"profile": "tlc-small", "overrides": TINY, "age": "settled"}
        return omniflash.replay(jobs, "conventional", **options)["conventional"].summary()["waf"]

    # Apart, each log's superblocks die whole, and only parity is left.
    assert waf("fdp_pli=1", "fdp_pli=2") == pytest.approx(1.25, abs=0.03)
    assert waf("fdp_pli=1,2", "fdp_pli=1,2 fdp_pli_select=random") > 1.33


TWO_TENANTS = (
    "[global] norandommap time_based ramp_time=20ms runtime=150ms",
    "[reader] filename=a rw=randread rate_iops=10000 rate_process=poisson iodepth=8",
    "[writer] filename=b rw=randwrite iodepth=32",
)
ON_TINY = {"profile": "tlc-small", "overrides": [*TINY, "buffer_bytes=2MiB"], "age": "steady"}


def test_dies_of_its_own_keep_a_writer_out_of_a_readers_tail():
    vary = {"isolation": ["none", "shared", "die"]}
    rows = omniflash.sweep(job_file(*TWO_TENANTS), vary, "conventional", **ON_TINY).rows
    tail = {it["point"]["isolation"]: it["jobs"]["reader"]["read_us"]["p99"] for it in rows}
    assert tail["die"] < 0.6 * min(tail["none"], tail["shared"])


@pytest.mark.parametrize("age", ["none", "steady", "settled"])
def test_tenants_read_back_right_at_every_age(age):
    jobs = job_file(*TWO_TENANTS).changed({"rw": "randrw", "fdp": 1, "runtime": "30ms"})
    result = omniflash.replay(jobs, "omni", verify=True, isolation="die", **ON_TINY | {"age": age})
    found = result.document()
    assert [(it["filename"], it["isolation"]) for it in found["tenants"]] == [
        ("a", "die"),
        ("b", "die"),
    ]
    assert found["runs"]["omni"]["verified_pages"] > 100
    assert found["runs"]["omni"]["mismatches"] == 0


@pytest.mark.parametrize(("profile", "isolation"), [("small", "none"), ("tlc-small", "shared")])
def test_filenames_are_kept_apart_by_default_where_the_drive_can(profile, isolation):
    jobs = job_file("[global] size=4k [a] filename=a [b] filename=b")
    tenants = omniflash.replay(jobs, "omni", profile=profile, age="none").tenants()
    assert {it["isolation"] for it in tenants} == {isolation}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"isolation": "plane"}, "use channel, die, shared or none"),
        ({"isolation": "die"}, "room for 2 tenants with isolation 'die', and not 3"),
        ({"isolation": "die", "drives": 3}, "for one drive"),
        ({"isolation": "die", "profile": "small"}, "fixed layout"),
        ({"isolation": "none", "overrides": {"a.size": "1g"}}, "a.size: size=1g reaches past"),
    ],
)
def test_tenants_that_do_not_fit_are_refused(options, cause):
    jobs = job_file("[a] filename=a [b] filename=b [c] filename=c")
    with pytest.raises(omniflash.InputError, match=cause):
        omniflash.replay(jobs, "omni", **{"profile": "tlc-small"} | options)


@pytest.mark.parametrize(
    ("jobs", "files"),
    [
        ("[global] filename=d [a] directory=/x [b] directory=/y/", ["/x/d", "/y/d"]),
        ("[a] filename=x/d [b] filename=./x//d [c] directory=x filename=d", ["x/d"]),
        ("[a] filename=/d [b] filename=/d directory=x", ["/d", "x/d"]),
        ("[a] directory=x [b] directory=y", [""]),
        ("[a] filename=c:d [b] filename=d:c: [c] filename=e", ["c:d", "e"]),
        (r"[a] filename=c\:d [b] filename=d", [r"c\:d", "d"]),
    ],
)
def test_jobs_share_a_tenant_if_fio_would_give_them_one_file(jobs, files):
    assert job_file(jobs).files == files


def test_a_list_of_files_is_one_tenant_or_is_refused():
    assert "replayed as one" in job_file("[a] filename=c:d").warnings[0]
    with pytest.raises(omniflash.InputError, match=r":4: filename=d shares only some .* job a"):
        job_file("[a] filename=c:d [b] filename=d")


def test_a_trace_has_no_tenants():
    with pytest.raises(omniflash.InputError, match="for a job file"):
        omniflash.replay("synthetic", "omni", profile="tlc-small", isolation="die")


NEIGHBOURS = """
[global]
direct=1
ioengine=libaio
norandommap
rw=randread
time_based
runtime=100ms
[modest]
filename=a
iodepth=32
[greedy]
filename=b
iodepth=32
bs=1m
"""


@pytest.mark.parametrize("isolation", ["die", "shared"])
def test_a_neighbours_large_reads_leave_a_tenant_its_part_of_the_dies(cli, tmp_path, isolation):
    def modest_iops(text):
        (tmp_path / "job.fio").write_text(text)
        options = ("--profile=tlc-small", "--age=steady", "--policy=conventional")
        found = cli.json("replay", tmp_path / "job.fio", *options, f"--isolation={isolation}")
        return found["runs"]["conventional"]["jobs"]["modest"]["read_iops"]

    alone = modest_iops(NEIGHBOURS + "rate_iops=1\n")
    assert modest_iops(NEIGHBOURS) > (0.9 if isolation == "die" else 0.4) * alone
