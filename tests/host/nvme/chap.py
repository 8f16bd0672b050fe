"""A host's half of DH-HMAC-CHAP, from the specification and with none of our C++."""

import base64
import hashlib
import hmac
import math
import random
import struct
import zlib
from fractions import Fraction

from tests.host.nvme import wire

HASHES = {1: "sha256", 2: "sha384", 3: "sha512"}
PROTOCOL = 0xE9010100
REQUIRED = 0x191
E = sum(Fraction(1, math.factorial(term)) for term in range(500))
# RFC 7919, appendix A.
PRIMES = {
    group: 2**bits - 2 ** (bits - 64) + (int(2 ** (bits - 130) * E) + offset) * 2**64 - 1
    for group, bits, offset in ((1, 2048, 560316), (2, 3072, 2625351))
}


class Key:
    def __init__(self, seed, length=32, transform=0):
        self.secret, self.transform = random.Random(seed).randbytes(length), transform

    def __str__(self):
        coded = base64.b64encode(self.secret + struct.pack("<I", zlib.crc32(self.secret)))
        return f"DHHC-1:{self.transform:02}:{coded.decode()}:"

    def of(self, nqn):
        if not self.transform:
            return self.secret
        return hmac.digest(self.secret, f"{nqn}NVMe-over-Fabrics".encode(), HASHES[self.transform])


def send(queue, message):
    return queue.run(wire.FABRICS, PROTOCOL, len(message), nsid=5, source=message)


def receive(queue):
    return queue.get(wire.FABRICS, PROTOCOL, 4096, nsid=6, length=4096)


def failure_in(message):
    """The explanation's code, or None."""
    return message[7] if message[:2] == b"\x00\xf1" else None


class Transaction:
    def __init__(self, queue, subsystem, host=wire.HOST, hashes=(1,), groups=(1,)):
        self.queue, self.subsystem, self.host = queue, subsystem, host
        lists = (len(hashes), len(groups), bytes(hashes), bytes(groups))
        assert send(queue, struct.pack("<4xH2BBx2B30s30s", 9, 0, 1, 1, *lists)) == 0
        self.asked = receive(queue)

    def reply(self, key, mutual=False, value=None):
        length, hash_id, group, size, sequence = struct.unpack_from("<6xBx2BHI", self.asked)
        self.hash, self.secret, self.own = HASHES[hash_id], b"", bytes(range(length))
        ours = b""
        if group:
            theirs, private = int.from_bytes(self.asked[16 + length :][:size]), 3**160
            self.secret = pow(theirs, private, PRIMES[group]).to_bytes(size)
            ours = (pow(2, private, PRIMES[group]) if value is None else value).to_bytes(size)
        names = f"HostHost{self.host}\0{self.subsystem}"
        response = self.sign(key.of(self.host), self.asked[16:][:length], sequence, names)
        head = struct.pack("<2B2xHBxBxHI", 1, 2, 9, length, mutual, size, 77)
        return head + response + self.own + ours

    def sign(self, key, challenge, sequence, names):
        if self.secret:
            session = hashlib.new(self.hash, self.secret).digest()
            challenge = hmac.digest(session, challenge, self.hash)
        text = challenge + struct.pack("<IHx", sequence, 9) + names.encode()
        return hmac.digest(key, text, self.hash)

    def finish(self, reply, controller_key=None):
        """Returns the failure's explanation, or None."""
        assert send(self.queue, reply) == 0
        answer = receive(self.queue)
        if failure_in(answer) is None and controller_key:
            names = f"Controller{self.subsystem}\0{self.host}"
            proof = self.sign(controller_key.of(self.subsystem), self.own, 77, names)
            assert answer[8] == 1 and answer[16:][: len(proof)] == proof
            assert send(self.queue, struct.pack("<2B2xH10x", 1, 4, 9)) == 0
        return failure_in(answer)


def prove(queue, subsystem, key, controller_key=None, **options):
    transaction = Transaction(queue, subsystem, **options)
    return transaction.finish(transaction.reply(key, bool(controller_key)), controller_key)
