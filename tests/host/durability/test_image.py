"""The image's rules, `check` and `info`, as a user meets them."""

import json
import lzma
import random
import struct
from pathlib import Path

import pytest

import omniflash
from omniflash.drive.health import check_image, describe_health
from tests.fixtures.make_image import FILES, TINY

FIXTURES = Path(__file__).parents[2] / "fixtures"
PAGE = 4096
# In the fixture every table before the spares fits in its 64 KiB: see docs/reference/image.md.
BLOCKS, SLOTS, SPARES, PAGES = (n << 16 for n in (2, 6, 8, 10))


@pytest.fixture
def image(tmp_path):
    path = tmp_path / "drive.img"
    path.write_bytes(lzma.decompress((FIXTURES / "image-v1.img.xz").read_bytes()))
    return path


def patch(image, offset, content):
    with image.open("r+b") as file:
        file.seek(offset)
        file.write(content)


def spoil(image, logical, kind=1):
    """Overwrite part of every copy of a data page, or with kind 2 of a stripe's parity."""
    spares = image.read_bytes()[SPARES : SPARES + 512 * 192]
    for page, found in enumerate(struct.iter_unpack("<I12xI172x", spares)):
        if found == (kind, logical):
            patch(image, PAGES + page * PAGE, b"spoilt")


def page_of_long_file(image):
    content = image.read_bytes()
    page = (content.index(FILES["folder/long.txt"][9 * PAGE : 10 * PAGE], PAGES) - PAGES) // PAGE
    return struct.unpack_from("<I", content, SPARES + page * 192 + 16)[0]


def test_every_format_version_has_a_fixture_that_opens_whole(tmp_path):
    omniflash.format_image(tmp_path / "new.img", "small", TINY)
    (newest,) = struct.unpack_from("<I", (tmp_path / "new.img").read_bytes(), 8)
    for version in range(1, newest + 1):
        image = tmp_path / f"{version}.img"
        image.write_bytes(lzma.decompress((FIXTURES / f"image-v{version}.img.xz").read_bytes()))
        report = check_image(image)
        assert report["clean"] and report["files"] == len(FILES)
        assert all(report["health"]["programs"].values())
        with omniflash.open(image) as drive:
            assert {name: drive.read(name) for name in FILES} == FILES
            drive.put("more", bytes(100_000))
        assert check_image(image)["clean"]


DAMAGE = {
    "not an omniflash image": lambda image: image.write_bytes(b"PK\3\4" + bytes(100_000)),
    "make one with": lambda image: image.write_bytes(b""),
    "truncated inside its header": lambda image: image.write_bytes(image.read_bytes()[:5000]),
    "truncated: it has": lambda image: image.write_bytes(image.read_bytes()[:-1]),
    "format version 99": lambda image: patch(image, 8, b"\x63"),
    "checksum does not match": lambda image: patch(image, 100, b"\1"),
    "record of block 0": lambda image: patch(image, BLOCKS + 12, b"\xff\xff"),
    "record of buffer slot 0": lambda image: patch(image, SLOTS + 4, b"\1"),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_truncated_foreign_newer_or_damaged_image_is_refused_untouched(image, cause):
    DAMAGE[cause](image)
    before = image.read_bytes()
    for use in (omniflash.open, omniflash.describe_image, check_image):
        with pytest.raises(omniflash.InputError, match=cause) as refusal:
            use(image)
        assert image.name in str(refusal.value)
    assert image.read_bytes() == before


def test_format_overwrites_nothing_without_force(image, tmp_path):
    before = image.read_bytes()
    link = tmp_path / "dangling"
    link.symlink_to("nowhere")
    for path in (image, link):
        with pytest.raises(omniflash.InputError, match="--force"):
            omniflash.format_image(path, "small", TINY)
    with omniflash.open(image), pytest.raises(omniflash.Error, match="in use by process"):
        before = image.read_bytes()
        omniflash.format_image(image, "small", TINY, force=True)
    assert image.read_bytes() == before and link.is_symlink()
    assert sorted(tmp_path.iterdir()) == [link, image]
    omniflash.format_image(image, "small", TINY, force=True)
    assert check_image(image)["files"] == 0


@pytest.mark.parametrize("kind", [1, 2])
def test_check_finds_a_bad_page_and_repairs_it(cli, image, kind):
    page = page_of_long_file(image)
    spoil(image, page if kind == 1 else page // 3, kind)
    result = cli("check", image, "--json", status=1)
    report = json.loads(result.stdout)
    assert (report["damaged_pages"], report["lost_pages"]) == (1, [])
    assert "--repair" in result.stderr
    assert "drive.img: clean" in cli("check", image, "--repair").stdout
    assert check_image(image)["clean"]
    assert describe_health(image)["repaired_pages"] == 1


@pytest.mark.parametrize("kind", [1, 2])
def test_a_repair_leaves_the_image_clean_whichever_field_of_a_spare_is_damaged(image, kind):
    logical, sound = page_of_long_file(image) // (1 if kind == 1 else 3), image.read_bytes()
    spares = list(struct.iter_unpack("<I12xI172x", sound[SPARES : SPARES + 512 * 192]))
    for offset in (*range(0, 32, 4), 68):
        image.write_bytes(sound)
        for page in (page for page, found in enumerate(spares) if found == (kind, logical)):
            at = SPARES + page * 192 + offset
            patch(image, at, bytes([sound[at] ^ 4]))
        assert check_image(image, repair=True)["clean"], offset


def test_check_names_the_file_that_two_bad_pages_have_cost(cli, image, tmp_path):
    page = page_of_long_file(image)
    spoil(image, page)
    spoil(image, page // 3, kind=2)
    report = check_image(image, repair=True)
    assert (report["lost_pages"], report["unreadable_files"]) == ([page], ["folder/long.txt"])
    assert "folder/long.txt" in cli("check", image, status=1).stdout
    failure = cli("get", image, "folder/long.txt", tmp_path / "out", status=1)
    assert "unrecovered read error" in failure.stderr
    assert not (tmp_path / "out").exists()
    with omniflash.open(image) as drive:
        assert drive.read("notes.txt") == FILES["notes.txt"]
        drive.put("folder/long.txt", FILES["folder/long.txt"])
    assert check_image(image, repair=True)["clean"]


def test_check_says_when_the_file_store_is_lost(image):
    spoil(image, 0)
    spoil(image, 0, kind=2)
    report = check_image(image)
    assert not report["clean"] and "journal" in report["store_error"]


def test_info_shows_health_wear_and_write_amplification(cli, tmp_path):
    image = tmp_path / "worn.img"
    omniflash.format_image(image, "small", [*TINY, "rated_erases=100", "bad_block_share=0.05"])
    for _ in range(2):
        with omniflash.open(image) as drive:
            for _ in range(10):
                drive.put("file", bytes(50 * PAGE))
    health = cli.json("info", image)["health"]
    assert health["read_only"] is None
    assert health["written_bytes"] >= 20 * 50 * PAGE
    assert health["bad_blocks"] == health["factory_bad_blocks"] > 0
    assert health["life_used"] == pytest.approx(health["erases"]["mean"] / 100)
    assert health["erases"]["most"] >= 2
    assert 4 / 3 <= health["write_amplification"] < 3
    assert "write amplification" in cli("info", image).stdout


def test_repair_scrubs_a_worn_drive_once_and_does_not_wear_it_out(tmp_path):
    image, rng = tmp_path / "worn.img", random.Random(1)
    weak = ["rated_erases=60", "ecc_bits=8"]
    omniflash.format_image(image, "small", [*TINY, *weak], raw=True)
    while describe_health(image)["life_used"] < 0.7:
        with omniflash.open_raw(image, realtime=False) as drive:
            for _ in range(200):
                drive.write(rng.randrange(drive.size // PAGE) * PAGE, b"x" * PAGE)
        before = describe_health(image)
        after = check_image(image, repair=True)["health"]
        assert after["scrubbed_pages"] > before["scrubbed_pages"] or before["erases"]["mean"] < 2
        assert after["erases"]["mean"] < before["erases"]["mean"] + 6
    assert before["refreshed_pages"] > 0


def test_a_read_only_drive_gives_its_files_and_refuses_new_ones(cli, image):
    patch(image, (1 << 16) + 112, b"\1")
    assert describe_health(image)["read_only"] == "out of spare blocks"
    with omniflash.open(image) as drive:
        assert {name: drive.read(name) for name in FILES} == FILES
    assert "read-only" in cli("put", image, __file__, "new", status=1).stderr.lower()
    assert check_image(image)["clean"]


def test_bench_reopen_reads_back_all_that_was_written(cli, tmp_path):
    options = ("--profile", "small", "--size", "16MiB", "--directory", tmp_path)
    result = cli.json("bench", "reopen", *options)
    assert result["verified_bytes"] == 16 << 20 and result["reopen_s"]["simulated"] > 0
    assert not list(tmp_path.iterdir())
