import io

import pytest

from omniflash import InputError
from omniflash.base.extras import needs
from omniflash.base.text import decoded
from omniflash.base.unpacking import unpacked

TEXT = "a,µ\r\nb,名\n"


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-be"]
)
def test_every_form_of_unicode_gives_the_same_text(encoding):
    assert decoded(unpacked(io.BytesIO(TEXT.encode(encoding)), "input")).read() == TEXT


def test_a_legacy_encoding_must_be_named():
    stored = ("plain\n" * 20_000 + "Müller").encode("cp1252")
    with pytest.raises(UnicodeDecodeError):
        decoded(unpacked(io.BytesIO(stored), "input")).read()
    assert decoded(unpacked(io.BytesIO(stored), "input"), encoding="cp1252").read()[-6:] == "Müller"


def test_a_missing_library_names_its_extra():
    with pytest.raises(InputError, match=r"f.parquet: .* needs absent; .*omniflash\[parquet\]"):
        needs("absent.part", "parquet", "f.parquet")
