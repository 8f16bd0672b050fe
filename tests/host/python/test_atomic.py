import errno
import os

import pytest

from omniflash.base.atomic import atomic_output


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
