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
