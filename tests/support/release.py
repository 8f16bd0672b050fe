"""The programs that the last release showed its users, taken word for word from its commit."""

import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
COMMIT = "d0198d4"

# What the manual's programs take for granted.
SURROUNDINGS = """
import numpy as np, omniflash
vectors = np.random.default_rng(0).random((300, 16), dtype=np.float32)
queries, record, state, offset = vectors[[5, 9]], b"record", b"state", 0
def write_trace(*names):
    import gzip
    start, ops = 128_166_372_000_000_000, ("Read", "Write")
    text = "".join(f"{start + n * 5000},h,0,{ops[n % 2]},{n << 16},4096,0\\n" for n in range(200))
    for name in names:
        (gzip.open if name.endswith(".gz") else open)(name, "wt").writelines(text)
def make_drive(*names):
    for name in names:
        omniflash.format_image(name, "small")
        with omniflash.open(name) as drive:
            drive.put("base.npy", vectors)
"""
FOUND = "assert ids[:, 0].tolist() == [5, 9]"

# For each page: what to do before its program, and what must hold after it. docs/host.md has only
# a fragment for the source tree.
PAGES = {
    "README.md": ("write_trace('trace.csv'); make_drive('drive.img')", FOUND),
    "docs/compute.md": (
        "make_drive('drive.img'); open('data.bin', 'w').write('x')",
        f"{FOUND}; assert crc.report.device_bytes > 0 and future.result().bytes_out > 0",
    ),
    "docs/dask.md": (
        "if __name__ == '__main__':\n"
        "    make_drive('a.img', 'b.img'); write_trace('web.csv', 'mail.csv')\n"
        "    open('mine.toml', 'w').write('based_on = \"small\"')",
        f"if __name__ == '__main__': {FOUND}; assert len(rows) == 8",
    ),
    "docs/deadlines.md": (
        "omniflash.format_image('disk.img', 'small', raw=True)",
        "assert data == bytes(4096)",
    ),
    "docs/files.md": (
        "",
        "assert omniflash.open('drive.img').open('state').read() == state and offset == 0",
    ),
    "docs/kernels.md": ("print('a1b22', file=open('notes.txt', 'w'))", "assert digits == b'122'"),
    "docs/knn.md": ("np.save('base.npy', vectors)", FOUND),
    "docs/nvme-of.md": (
        "import contextlib; from omniflash.serving.nvme import serving\n"
        "make_drive('drive.img'); stack = contextlib.ExitStack()\n"
        "address = stack.enter_context(serving('drive.img', '--nvme-tcp', '127.0.0.1:0')).address",
        f"stack.close(); {FOUND}",
    ),
    "docs/replay.md": ("write_trace('web.csv.gz')", "assert len(runs['omni'].read_us) == 400"),
    "docs/report.md": ("write_trace('trace.csv')", "assert '<svg' in open('report.html').read()"),
    "docs/traces.md": (
        "write_trace('web.csv.gz')",
        "assert len(trace.op) == 200 and len(mix.op) == 10**6",
    ),
}
# For each example: its arguments, and how its output begins.
EXAMPLES = {
    "examples/neighbours.py": ([], "nearest: row 7 at 0.0064"),
    "examples/byte_filter.py": (["program.py"], "2409"),
}
PYTHON_PROGRAMS = [*PAGES, *EXAMPLES]


def git(*arguments):
    if subprocess.run(["git", "cat-file", "-e", COMMIT], cwd=ROOT, capture_output=True).returncode:
        pytest.skip(f"this copy of the source has no commit {COMMIT}")
    return subprocess.check_output(["git", *arguments], cwd=ROOT)


def export(folder, target):
    subprocess.run(["tar", "-xC", target], input=git("archive", COMMIT, folder), check=True)
    return target / folder


def code_blocks(page, language):
    text = git("show", f"{COMMIT}:{page}").decode()
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.M | re.S)


def run_python_program(name, python, folder, env=None):
    if name in EXAMPLES:
        arguments, expected = EXAMPLES[name]
        source = git("show", f"{COMMIT}:{name}").decode()
    else:
        arguments, expected = [], ""
        before, after = PAGES[name]
        (program,) = code_blocks(name, "python")
        # The one change: the manual's address is of somebody else's network.
        program = program.replace('"nvme-rdma://10.0.0.5:4420"', "address")
        source = "\n".join([SURROUNDINGS, before, program, after])
    (folder / "program.py").write_text(source)
    command = [python, "program.py", *arguments]
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith(expected)
