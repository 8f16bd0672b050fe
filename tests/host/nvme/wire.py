"""A plain NVMe/TCP host, from the specification and with none of our C++."""

import socket
import struct
from urllib.parse import urlsplit

PAGE = 4096
DISCOVERY = "nqn.2014-08.org.nvmexpress.discovery"
HOST = "nqn.2026-01.test:host"
FLUSH, WRITE, READ, WRITE_ZEROES, DEALLOCATE = 0x00, 0x01, 0x02, 0x08, 0x09
GET_LOG, IDENTIFY, FABRICS, LEASE = 0x02, 0x06, 0x7F, 0xC0
CHECKSUM, PUT, KERNEL, SUBMIT, GET = 0xC0, 0xC1, 0xC2, 0xC5, 0xC6
IC_REQUEST, TERMINATION, COMMAND, RESPONSE, DATA_OUT, DATA_IN, READY = 0, 3, 4, 5, 6, 7, 9

TABLE = list(range(256))
for _ in range(8):
    TABLE = [entry >> 1 ^ (0x82F63B78 if entry & 1 else 0) for entry in TABLE]


def crc32c(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc = TABLE[(crc ^ byte) & 0xFF] ^ crc >> 8
    return crc ^ 0xFFFFFFFF


def digest(data):
    return struct.pack("<I", crc32c(data))


def command(opcode, *words, nsid=1, dw2=0, dw3=0, length=0, kind=0x5A, address=0):
    """`words` are double words 10 and on."""
    head = struct.pack("<BBHIIIQ", opcode, 0x40, 7, nsid, dw2, dw3, 0)
    tail = struct.pack("<6I", *words, *[0] * (6 - len(words)))
    return head + struct.pack("<QI3xB", address, length, kind) + tail


class Queue:
    def __init__(self, address, digests=False, greet=True):
        place = urlsplit(address)
        self.socket = socket.create_connection((place.hostname, place.port), timeout=60)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.stream = self.socket.makefile("rb")
        self.digests = False
        if greet:
            self.send(IC_REQUEST, struct.pack("<HBBI112x", 0, 0, 3 * digests, 0))
            assert self.receive()[1][3] == 3 * digests
            self.digests = digests

    def close(self):
        self.stream.close()
        self.socket.close()

    def pdu(self, kind, header, data=b"", flags=0):
        start = 8 + len(header) + 4 * self.digests
        tail = digest(data) if data and self.digests else b""
        flags |= self.digests | 2 * bool(tail)
        length = start + len(data) + len(tail)
        head = (
            struct.pack("<4BI", kind, flags, 8 + len(header), start * bool(data), length) + header
        )
        return head + (digest(head) if self.digests else b"") + data + tail

    def send(self, *parts):
        self.socket.sendall(self.pdu(*parts))

    def receive(self):
        common = self.stream.read(8)
        kind, flags, header, start, length = struct.unpack("<4BI", common)
        whole = common + self.stream.read(length - 8)
        assert flags & 1 == (self.digests and kind != TERMINATION)
        assert not flags & 1 or whole[header : header + 4] == digest(whole[:header])
        data = whole[start : length - 2 * (flags & 2)] if start else b""
        assert not flags & 2 or whole[-4:] == digest(data)
        return kind, whole[8:header], data

    def finish(self, source=b""):
        """Returns the status, and keeps `result` and `data`."""
        self.data = b""
        while True:
            kind, header, data = self.receive()
            if kind == RESPONSE:
                self.result, status = struct.unpack("<Q6xH", header)
                return status >> 1 & 0x7FF
            assert kind in (DATA_IN, READY)
            self.data += data
            cid, tag, offset, length = struct.unpack("<HHII4x", header)
            for at in range(offset, offset + length * (kind == READY), 3 * PAGE):
                piece = source[at : at + 3 * PAGE]
                transfer = struct.pack("<HHII4x", cid, tag, at, len(piece))
                self.send(DATA_OUT, transfer, piece, 4 * (at + len(piece) == offset + length))

    def run(self, opcode, *words, source=b"", **fields):
        inline = source if len(source) <= 2 * PAGE else b""
        fields = {"length": len(source), "kind": 0x01 if inline else 0x5A, **fields}
        self.send(COMMAND, command(opcode, *words, **fields), inline)
        return self.finish(source)

    def get(self, *arguments, **fields):
        assert self.run(*arguments, **fields) == 0
        return self.data

    def connect(self, subsystem, queue=0, controller=0xFFFF, host=HOST, attributes=0):
        names = struct.pack("<16xH238x256s256s256x", controller, subsystem.encode(), host.encode())
        return self.run(FABRICS, queue << 16, 31 | attributes << 16, nsid=1, source=names)

    def enable(self):
        assert self.run(FABRICS, 0, 0x14, 0x460001, nsid=0) == 0

    def read(self, page, pages=1):
        return self.get(READ, page, 0, pages - 1, length=pages * PAGE)

    def write(self, page, data):
        return self.run(WRITE, page, 0, len(data) // PAGE - 1, source=data)
