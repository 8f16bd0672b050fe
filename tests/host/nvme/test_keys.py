import re
import struct
import subprocess
import sys
from pathlib import Path

import pytest

import omniflash
from omniflash.serving.keys import read_keys
from tests.host.nvme import chap, wire
from tests.host.nvme.chap import REQUIRED
from tests.host.nvme.keyed import CONTROLLER_KEY, KEY, OTHER, OTHER_KEY, keys, private
from tests.host.nvme.wire import HOST, PAGE


def test_every_hash_and_kind_of_key_passes_one_way_and_mutually(serve, knock):
    target = serve(keys())
    for hash_id in chap.HASHES:
        for group in (0, 1, 2):
            for host, *held in ((HOST, KEY), (HOST, KEY, CONTROLLER_KEY), (OTHER, OTHER_KEY)):
                admin = knock(target, host=host)
                options = {"host": host, "hashes": [hash_id], "groups": [group]}
                assert chap.prove(admin, target.nqn, *held, **options) is None
                admin.enable()
                admin.close()


def test_no_command_runs_on_a_queue_before_that_queue_has_passed(serve, knock, enter):
    target = serve(keys("lease"))
    admin = knock(target)
    assert admin.run(wire.FABRICS, 0, 0x14, 0x460001, nsid=0) == REQUIRED
    assert admin.run(wire.IDENTIFY, 1, length=4096) == REQUIRED
    assert admin.run(wire.LEASE, 1, 0, 0, 0, 1) == REQUIRED
    transaction = chap.Transaction(admin, target.nqn)
    assert chap.send(admin, transaction.reply(KEY, mutual=True)) == 0
    assert chap.failure_in(chap.receive(admin)) is None
    assert admin.run(wire.IDENTIFY, 1, length=4096) == REQUIRED  # Success 2 is still owed

    admin, queue = enter(target)
    assert queue.write(0, b"x" * PAGE) == 0
    stranger = knock(target, 2, admin.controller)
    assert stranger.run(wire.READ, 0, length=PAGE) == REQUIRED and not stranger.data
    assert stranger.write(0, bytes(PAGE)) == REQUIRED
    assert stranger.run(wire.CHECKSUM, 0, 0, 9) == REQUIRED
    second = knock(target, 2, admin.controller)  # the stranger does not hold the queue's place
    assert chap.prove(second, target.nqn, KEY) is None
    stranger.close()
    assert second.read(0) == queue.read(0) == b"x" * PAGE


def test_wrong_keys_and_replayed_answers_fail_for_good_and_no_key_is_logged(
    serve, dial, knock, capfd
):
    target = serve(keys())
    assert dial(target).connect(target.nqn, host="nqn.2026-01.test:stranger") == 0x184
    first = chap.Transaction(knock(target), target.nqn, groups=[0])
    recorded = first.reply(KEY)
    assert first.finish(recorded) is None

    for answer, groups, explanation in (
        (lambda each: recorded, [0], 1),
        (lambda each: each.reply(OTHER_KEY), [1], 1),
        (lambda each: each.reply(CONTROLLER_KEY), [1], 1),
        (lambda each: each.reply(KEY, value=1), [1], 6),
        (lambda each: each.reply(KEY, value=chap.PRIMES[1] - 1), [1], 6),
        (lambda each: each.reply(KEY)[:-1], [1], 6),
        (lambda each: struct.pack("<2B2xH10x", 1, 4, 9), [1], 7),
    ):
        admin = knock(target)
        transaction = chap.Transaction(admin, target.nqn, groups=groups)
        assert transaction.finish(answer(transaction)) == explanation
        assert chap.send(admin, transaction.reply(KEY)) == REQUIRED
        assert admin.run(wire.IDENTIFY, 1, length=4096) == REQUIRED
    assert chap.failure_in(chap.Transaction(knock(target), target.nqn, hashes=[9]).asked) == 4
    assert chap.failure_in(chap.Transaction(knock(target), target.nqn, groups=[9]).asked) == 5
    log = capfd.readouterr().err
    assert "its key is wrong" in log and "DHHC" not in log


def test_a_host_that_fails_to_authenticate_again_loses_its_queue(serve, enter):
    target = serve(keys())
    _, queue = enter(target)
    assert chap.prove(queue, target.nqn, KEY, CONTROLLER_KEY) is None
    assert queue.read(0) == bytes(PAGE)
    assert chap.prove(queue, target.nqn, OTHER_KEY) == 1
    assert queue.run(wire.READ, 0, length=PAGE) == REQUIRED


def test_strangers_cannot_use_up_the_controllers(serve, dial, knock, enter):
    target = serve(keys())
    _, early = enter(target)
    for _ in range(10):
        knock(target)
        assert dial(target).connect(wire.DISCOVERY) == 0
    _, late = enter(target, OTHER, OTHER_KEY)
    assert early.read(0) == late.read(0)


def test_our_host_proves_itself_and_checks_the_target(serve, stack):
    target = serve(keys("lease"), raw=False)
    for name, key in (("host", KEY), ("controller", CONTROLLER_KEY), ("other", OTHER_KEY)):
        private(name, f"{key}\n")
    address = f"{target.address}?hostnqn={HOST}"
    for query, message in (
        ("&key=missing", "missing: No such file"),
        ("&key=other", "did not accept the keys"),
        ("&key=host&controller_key=other", "impostor"),
        (f"&hostnqn={OTHER}&key=other", "gives this host no lease"),
        (f"&hostnqn={OTHER}&key=other&controller_key=controller", "did not accept the keys"),
        (f"&key={KEY}", "never the key"),
        (f"&key='{KEY}'", "never the key"),
    ):
        with pytest.raises(omniflash.Error, match=message) as refusal:
            omniflash.open(address + query)
        assert "DHHC" not in str(refusal.value)
    for query in ("&key=host", "&key=host&controller_key=controller"):
        with omniflash.open(address + query) as drive:
            drive.put("name", query.encode())
            assert drive.crc("name", place="device") == wire.crc32c(query.encode())


def test_our_host_refuses_a_target_with_no_keys_when_it_expects_proof(serve):
    address = f"{serve(raw=False).address}?key=a&controller_key={private('b', str(KEY))}"
    with pytest.raises(omniflash.InputError, match="cannot prove itself"):
        omniflash.open(address)


def test_each_host_reaches_only_its_namespaces(stack, enter):
    omniflash.format_image("drive.img", "small", raw=True)
    for name in "abc":
        omniflash.create_namespace("drive.img", name, "1MiB")
    omniflash.delete_namespace("drive.img", "a")
    omniflash.create_namespace("drive.img", "split", "2MiB")  # on both sides of b and c
    options = ("drive.img", "--nvme-tcp=0", keys("namespaces=split,c", "namespaces=b"))
    target = stack.enter_context(omniflash.serving.nvme.serving(*options))
    admin, queue = enter(target)
    other_admin, other = enter(target, OTHER, OTHER_KEY)
    assert struct.unpack_from("<3I", admin.get(wire.IDENTIFY, 2, nsid=0, length=4096)) == (1, 3, 0)
    assert struct.unpack_from("<2I", other_admin.get(wire.IDENTIFY, 2, nsid=0, length=4096)) == (
        2,
        0,
    )
    assert struct.unpack_from("<Q", admin.get(wire.IDENTIFY, 0, length=4096)) == (512,)
    assert admin.get(wire.IDENTIFY, 0, nsid=2, length=4096) == bytes(4096)
    assert len({admin.get(wire.IDENTIFY, 3, nsid=each, length=4096) for each in (1, 3)}) == 2

    assert other.run(wire.WRITE, 0, nsid=2, source=b"s" * PAGE) == 0
    data = b"l" * PAGE + b"r" * PAGE
    assert queue.write(255, data) == 0 and queue.read(255, 2) == data
    assert queue.run(wire.CHECKSUM, 255, 0, 5000) == 0 and queue.result == wire.crc32c(data[:5000])
    assert queue.get(wire.KERNEL, 255, dw2=2, dw3=5000, length=4) == wire.digest(data[:5000])
    for opcode, words, fields in (
        (wire.READ, [], {"length": PAGE}),
        (wire.WRITE, [], {"source": bytes(PAGE)}),
        (wire.WRITE_ZEROES, [], {}),
        (wire.CHECKSUM, [0, 9], {}),
        (wire.KERNEL, [], {"dw2": 2, "dw3": 9, "length": 4}),
    ):
        assert queue.run(opcode, 0, *words, nsid=2, **fields) == 0x00B
        assert queue.run(opcode, 256, *words, nsid=3, **fields) == 0x080
    assert queue.run(wire.DEALLOCATE, 0, 4, source=struct.pack("<IIQ", 0, 512, 0)) == 0
    assert other.get(wire.READ, 0, nsid=2, length=PAGE) == b"s" * PAGE
    assert admin.run(wire.LEASE, 1, 0, 0, 0, 1) == queue.run(0x86, length=4096) == 0x015
    smart = other_admin.get(wire.GET_LOG, 127 << 16 | 2, length=512)
    assert struct.unpack_from("<Q8xQ", smart, 64) == (1, 1)  # its own reads and writes


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_keys_file_may_be_saved_as_editors_do(stack, encoding):
    text = f"# hosts\r\n\r\n {HOST}\t{KEY}  lease # ours\r\n{OTHER}\xa0{OTHER_KEY}"
    assert len(read_keys(private("keys", text, encoding))) == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# nobody", "names no host"),
        (f"\n{KEY} {HOST}", "line 2: a line is HOSTNQN KEY"),
        (f"{HOST} {KEY} namespaces=a,{OTHER_KEY}", "with spaces between"),
        (f"{HOST} {str(KEY)[:-1]}", "as `nvme gen-dhchap-key` prints it"),
        (f"{HOST} {str(KEY)[:20]}{str(KEY)[20:].swapcase()}", "checksum does not match"),
        (f"host {KEY}", "line 1: an NQN opens with"),
        (f"{HOST} {KEY}\n{HOST} {OTHER_KEY}", "line 2: an earlier line names this host"),
        (f"{HOST} {KEY}\n{OTHER} {KEY}", "another host has the same key"),
        (f"{HOST} {KEY} {KEY}", "could pass for the target"),
        (f"{HOST} {KEY} namespaces=a", "has no namespace 'a'"),
    ],
)
def test_a_bad_keys_file_is_refused_by_line_and_never_quoted(stack, text, message):
    omniflash.format_image("drive.img", "small", raw=True)
    command = ["serve", "drive.img", "--nvme-tcp=0", "--keys", private("keys", text)]
    run = subprocess.run(
        [sys.executable, "-m", "omniflash", *command], capture_output=True, text=True, timeout=60
    )
    assert run.returncode == 2 and message in run.stderr
    assert not re.search("DHHC-1:..:[^.]", run.stderr)


def test_keys_that_others_can_see_are_refused(stack, cli):
    for command in ("info", "top", "ls"):
        assert "DHHC" not in cli(command, f"nvme-tcp://127.0.0.1:1?key={KEY}", status=2).stderr
    Path(private("keys", f"{HOST} {KEY}")).chmod(0o644)
    with pytest.raises(omniflash.InputError, match="chmod 600"):
        read_keys("keys")
    with pytest.raises(omniflash.InputError, match="never a key"):
        read_keys(str(KEY))
