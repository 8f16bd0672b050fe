import errno
import os
import stat
import struct

import pytest

from omniflash import InputError
from omniflash.base.atomic import atomic_output, check_outputs

ACCESS_LIST = "system.posix_acl_access"
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root gives files away")


def write(target, text="new", **options):
    with atomic_output(target, **options) as draft:
        draft.write_text(text)


def made(path, mode, group=-1):
    path.write_text("old and longer")
    os.chown(path, -1, group)
    path.chmod(mode)
    return path


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


def set_attribute(path, name, value):
    try:
        os.setxattr(path, name, value)
    except OSError as error:
        pytest.skip(f"{name}: {error.strerror}")


def list_that_lets_in(user):
    """Linux's form: a version, then (tag, permissions, id) for owner, user, group, mask, others."""
    entries = [(1, 6, -1), (2, 4, user), (4, 0, -1), (16, 4, -1), (32, 0, -1)]
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)


def test_a_failed_output_leaves_the_old_file_and_no_draft(tmp_path):
    target = tmp_path / "out"
    target.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_output(target) as draft:
        draft.write_text("new")
        raise KeyboardInterrupt
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out", "old")]


def test_a_file_that_the_shell_opened_keeps_what_it_held(tmp_path):
    log = tmp_path / "log"
    log.write_text("before ")
    with log.open("a") as appending:
        with atomic_output(f"/dev/fd/{appending.fileno()}") as draft:
            draft.write_text("output")
        appending.write(" after")
    assert log.read_text() == "before output after"


def test_a_name_that_ends_in_a_slash_makes_no_file(tmp_path):
    with pytest.raises(IsADirectoryError), atomic_output(f"{tmp_path}/new/"):
        pass
    assert os.listdir(tmp_path) == []


def test_a_full_disk_is_reported_under_the_name_of_the_output(tmp_path):
    target = tmp_path / "out"
    with pytest.raises(OSError) as raised, atomic_output(target) as outer, atomic_output(outer):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    assert raised.value.filename == str(target)


def test_a_draft_has_no_name_and_is_private(tmp_path):
    with atomic_output(tmp_path / "out") as draft:
        assert (os.listdir(tmp_path), mode_of(draft)) == ([], 0o600)
    assert mode_of(tmp_path / "out") == 0o644


def test_a_replaced_file_keeps_its_mode_and_attributes_and_its_readers_see_the_old(tmp_path):
    target = made(tmp_path / "out", 0o751)
    set_attribute(target, "user.origin", b"lab")
    with target.open() as reader:
        write(target)
        assert reader.read() == "old and longer"
    assert (target.read_text(), mode_of(target)) == ("new", 0o751)
    assert os.getxattr(target, "user.origin") == b"lab"


@as_root
def test_a_replaced_file_keeps_its_owner(tmp_path):
    target = made(tmp_path / "out", 0o640)
    os.chown(target, 1234, 5678)
    write(target)
    assert (target.stat().st_uid, target.stat().st_gid, mode_of(target)) == (1234, 5678, 0o640)


def test_a_replaced_file_keeps_its_access_list_and_gains_none_from_its_folder(tmp_path):
    listed, plain = made(tmp_path / "listed", 0o600), made(tmp_path / "plain", 0o640)
    set_attribute(listed, ACCESS_LIST, list_that_lets_in(1234))
    set_attribute(tmp_path, "system.posix_acl_default", list_that_lets_in(4321))
    write(listed)
    write(plain)
    assert os.getxattr(listed, ACCESS_LIST) == list_that_lets_in(1234)
    assert ACCESS_LIST not in os.listxattr(plain)


def test_links_of_both_kinds_lead_to_the_new_contents(tmp_path):
    target = made(tmp_path / "out", 0o644)
    (tmp_path / "hard").hardlink_to(target)
    (tmp_path / "soft").symlink_to("out")
    (tmp_path / "dangling").symlink_to("later")
    write(tmp_path / "soft")
    write(tmp_path / "dangling")
    assert {path.read_text() for path in tmp_path.iterdir()} == {"new"}
    assert (tmp_path / "hard").samefile(target)
    assert (tmp_path / "soft").is_symlink() and (tmp_path / "dangling").is_symlink()


@pytest.mark.parametrize("linked", [False, True])
@pytest.mark.parametrize(
    ("source", "old", "expected"),
    [
        (0o600, None, 0o600),
        (0o640, None, 0o640),
        (0o444, None, 0o644),
        (0o777, None, 0o644),
        (0o600, 0o644, 0o600),
        (0o640, 0o666, 0o660),
        (0o644, 0o600, 0o600),
    ],
)
def test_an_output_is_no_more_readable_than_source_or_old(tmp_path, source, old, expected, linked):
    target = tmp_path / "out"
    if old and made(target, old) and linked:
        (tmp_path / "hard").hardlink_to(target)
    write(target, sources=[made(tmp_path / "in", source), "a-profile's-name"])
    assert mode_of(target) == expected


@as_root
def test_what_one_group_may_read_does_not_pass_to_another(tmp_path):
    source = made(tmp_path / "in", 0o640, group=1234)
    new, old = tmp_path / "new", made(tmp_path / "old", 0o640, group=5678)
    write(new, sources=[source])
    write(old, sources=[source])
    assert (new.stat().st_gid, mode_of(new)) == (1234, 0o640)
    assert (old.stat().st_gid, mode_of(old)) == (5678, 0o600)


def test_the_mask_of_an_access_list_is_not_taken_for_a_group(tmp_path):
    source = made(tmp_path / "in", 0o600)
    set_attribute(source, ACCESS_LIST, list_that_lets_in(1234))
    write(tmp_path / "out", sources=[source])
    assert (mode_of(source), mode_of(tmp_path / "out")) == (0o640, 0o600)


def test_outputs_are_checked_against_inputs_and_each_other(tmp_path):
    source, new = made(tmp_path / "in", 0o644), str(tmp_path / "new")
    with pytest.raises(InputError, match="would overwrite the trace"):
        check_outputs({"--csv": f"{tmp_path}/./in"}, {"the trace": source})
    with pytest.raises(InputError, match="would overwrite the output of --csv"):
        check_outputs({"--csv": new, "--plot": new})
    with pytest.raises(FileNotFoundError):
        check_outputs({"--csv": f"{new}/x"})
    check_outputs({"--csv": new, "--plot": None, "--a": os.devnull, "--b": os.devnull})
    assert os.listdir(tmp_path) == ["in"]


def test_a_sparse_output_stays_sparse_where_it_is_copied_in_place(tmp_path):
    target = tmp_path / "out"
    target.write_bytes(b"old!" * 5000)
    (tmp_path / "hard").hardlink_to(target)
    with atomic_output(target) as draft, draft.open("wb") as file:
        file.seek(1 << 24)
        file.write(b"new")
        file.truncate(1 << 25)
    assert target.read_bytes() == (bytes(1 << 24) + b"new").ljust(1 << 25, b"\0")
    assert target.stat().st_blocks < 1000
