from pathlib import Path

import pytest

DOUBLE = Path(__file__).resolve().parents[3] / "build/cmake/libxrt_double.so"


@pytest.fixture
def card(tmp_path, monkeypatch):
    """Gives the options for a card with the named top."""
    if not DOUBLE.exists():
        pytest.skip("no XRT double: it needs XRT 2.13's headers, and `make test-xrt` builds it")
    monkeypatch.setenv("OMNIFLASH_XRT_MODULE", str(DOUBLE))

    def options(top):
        xclbin = tmp_path / f"{top}.xclbin"
        xclbin.write_text(f"xclbin2 {top}")
        return "--backend", "xrt", "--xclbin", xclbin

    return options
