"""Unbounded proofs of the FIFO, the buffers, the arbiter and the queue pointers.

Yosys turns a harness and its cell into an and-inverter graph. ABC then finds a trace from reset
that breaks an assertion, or proves them all for all time: by induction where the harness states its
own invariants, and otherwise by property-directed reachability.
"""

import shutil
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
ROOT = HERE.parents[2]
CELLS = ["fifo", "skid", "stage", "slice", "arbiter"]
DESIGN = [*(f"rtl/common/omni_{cell}.sv" for cell in CELLS), "rtl/shell/queue_pointers.sv"]

TO_AIGER = """read_slang -j 1 --top {top} {parameters} {files}
prep -flatten -top {top}
select -assert-min 4 t:$check t:$assert
async2sync
chformal -lower
memory_map
opt -fast -keepdc
techmap
setundef -anyseq
dffunmap
aigmap
opt_clean
delete -output
write_aiger -zinit proof.aig
"""
# The base case, and then the step. A planted bug needs more frames to show than the step does.
INDUCTION = "bmc3 -F {frames}; orpos; ind -F 2"


def buffer(cell, capacity):
    return "buffer_proof", {"Cell": f'"{cell}"', "Capacity": capacity}


PROOFS = {
    "fifo": buffer("fifo", 4),
    "fifo_of_2": buffer("fifo", 2),
    "skid": buffer("skid", 1),
    "stage": buffer("stage", 1),
    "slice": buffer("slice", 2),
    "arbiter": ("arbiter_proof", {"Inputs": 4}),
    "arbiter_of_9": ("arbiter_proof", {"Inputs": 9}),
    "pointers": ("pointers_proof", {"Width": 3}),
}

# A proof, and a slip in the design that must break it.
BUGS = {
    "fifo_overflows": ("fifo", "ready_o = !count_o[IndexBits]", "ready_o = 1'b1"),
    "fifo_reads_the_tail": ("fifo", "items_q[head_q]", "items_q[tail_q]"),
    "skid_catches_too_much": ("skid", "if (valid_i && ready_o) caught_q", "if (valid_i) caught_q"),
    "stage_drops_an_item": ("stage", "else if (ready_o) valid_o", "else valid_o"),
    "arbiter_has_favourites": ("arbiter", "? valid_i & due_q : valid_i", "? valid_i : valid_i"),
    "pointers_ignore_a_full_ring": ("pointers", " && after_fetch_q != head_q", ""),
    "pointers_keep_their_phase": ("pointers", "phase_o <= !phase_o", "phase_o <= phase_o"),
    "pointers_trust_the_head": ("pointers", "if (is_good_head(head_i))", "if (head_i <= last_i)"),
}


def holds(proof, folder, change=None):
    top, parameters = PROOFS[proof]
    texts = {Path(name).name: (ROOT / name).read_text() for name in DESIGN}
    if change:
        [name] = [name for name, text in texts.items() if change[0] in text]
        texts[name] = texts[name].replace(*change)
    texts["proof.sv"] = (HERE / f"{top}.sv").read_text()
    for name, text in texts.items():
        (folder / name).write_text(text)
    options = " ".join(f"-G {name}={value}" for name, value in parameters.items())
    script = TO_AIGER.format(top=top, parameters=options, files=" ".join(texts))
    (folder / "proof.ys").write_text(script)

    def run(*command):
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=600)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    run("yosys", "-q", "proof.ys")
    abc = Path(shutil.which("yosys")).resolve().with_name("yosys-abc")
    method = INDUCTION.format(frames=20 if change else 3) if proof == "pointers" else "pdr"
    report = run(abc, "-c", f"read_aiger proof.aig; fold; strash; {method}")
    if "was asserted in frame" in report:
        return False
    assert "Property proved" in report or "Networks are equivalent" in report, report
    return True


@pytest.mark.parametrize("proof", PROOFS)
def test_holds_for_all_time(proof, tmp_path):
    assert holds(proof, tmp_path)


@pytest.mark.parametrize("bug", BUGS)
def test_a_planted_bug_fails_the_proof(bug, tmp_path):
    proof, *change = BUGS[bug]
    assert not holds(proof, tmp_path, change)
