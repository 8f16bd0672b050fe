"""Linux connects through a relay. Its answer is then replayed, and commands are sent with none."""

import os
import socket
import struct
import subprocess
import threading
from contextlib import suppress
from urllib.parse import urlsplit

from omniflash.drive.images import format_image
from omniflash.serving import nvme
from tests.host.nvme import chap, wire
from tests.host.nvme.keyed import KEY, keys

CONNECT, AUTHENTICATION_SEND = 1, 5
ADDRESS = os.environ["GUEST_ADDRESS"]


def pass_on(source, sink, heard):
    with suppress(OSError):
        while data := source.recv(1 << 16):
            heard += data
            sink.sendall(data)
        sink.shutdown(socket.SHUT_WR)


def relay(listener, port, connections):
    while True:
        host, target = listener.accept()[0], socket.create_connection((ADDRESS, port))
        connections.append(heard := bytearray())
        for way in ((host, target, heard), (target, host, bytearray())):
            threading.Thread(target=pass_on, args=way, daemon=True).start()


def sent(stream, fabrics_type):
    """The data of each such command that a connection carried."""
    found = []
    while len(stream) >= 8:
        kind, _, _, start, length = struct.unpack_from("<4BI", stream)
        if kind == wire.COMMAND and stream[8:13:4] == bytes([wire.FABRICS, fabrics_type]):
            found.append(bytes(stream[start:length]))
        stream = stream[length:]
    return found


def connect_again(target, stream, queue_id):
    """Under the names that Linux gave, and to its controller if this is an I/O queue."""
    queue = wire.Queue(target.address)
    (names,) = sent(stream, CONNECT)
    assert queue.run(wire.FABRICS, queue_id << 16, 31, nsid=CONNECT, source=names) == 0
    return queue


def require_every_command_refused(queue):
    assert queue.run(wire.FABRICS, 0, 0x14, 0x460001, nsid=0) == chap.REQUIRED
    assert {queue.run(opcode) for opcode in range(256) if opcode != wire.FABRICS} == {chap.REQUIRED}
    assert queue.run(wire.READ, 0, length=wire.PAGE) == chap.REQUIRED and not queue.data
    assert queue.write(0, b"x" * wire.PAGE) == chap.REQUIRED


os.chdir(os.environ["TMPDIR"])
format_image("drive.img", "small", raw=True)
with nvme.serving("drive.img", f"--nvme-tcp={ADDRESS}:0", keys()) as target:
    listener = socket.create_server((ADDRESS, 0))
    connections = []
    arguments = (listener, urlsplit(target.address).port, connections)
    threading.Thread(target=relay, args=arguments, daemon=True).start()
    subprocess.run(
        f"nvme connect -t tcp -a {ADDRESS} -s {listener.getsockname()[1]} -n {target.nqn} -i 1 "
        f"-q {wire.HOST} -I 11111111-2222-3333-4444-555555555555 -S {KEY}".split(),
        check=True,
    )
    for stream, queue_id in zip(connections, (0, 2), strict=True):
        require_every_command_refused(connect_again(target, stream, queue_id))
        queue = connect_again(target, stream, queue_id)
        offer, answer = sent(stream, AUTHENTICATION_SEND)
        assert chap.send(queue, offer) == 0 and chap.failure_in(chap.receive(queue)) is None
        assert chap.send(queue, answer) == 0 and chap.failure_in(chap.receive(queue)) == 1
        require_every_command_refused(queue)
        print(f"queue {queue_id} refuses Linux's answer a second time, and every command")
    subprocess.run(["nvme", "disconnect", "-n", target.nqn], check=True)
