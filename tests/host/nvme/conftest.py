from contextlib import ExitStack

import pytest

from omniflash.drive.images import format_image
from omniflash.serving import nvme
from tests.host.nvme import chap, wire
from tests.host.nvme.keyed import KEY
from tests.host.nvme.wire import HOST


@pytest.fixture
def stack(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def serve(stack):
    """Serves drive.img, which it formats, on a free port of loopback."""

    def start(*options, raw=True):
        format_image("drive.img", "small", raw=raw)
        return stack.enter_context(nvme.serving("drive.img", "--nvme-tcp=0", *options))

    return start


@pytest.fixture
def dial(stack):
    def open_queue(target, **options):
        queue = wire.Queue(target.address, **options)
        stack.callback(queue.close)
        return queue

    return open_queue


@pytest.fixture
def attach(dial):
    """Gives a controller's admin queue and then its I/O queues."""

    def connect(target, queues=1, host=HOST, attributes=0, **options):
        admin = dial(target, **options)
        assert admin.connect(target.nqn, host=host) == 0
        controller = admin.result
        admin.enable()
        others = [dial(target, **options) for _ in range(queues)]
        for index, queue in enumerate(others):
            assert queue.connect(target.nqn, index + 1, controller, host, attributes) == 0
        return admin, *others

    return connect


@pytest.fixture
def knock(dial):
    def connect(target, queue=0, controller=0xFFFF, host=HOST):
        made = dial(target)
        assert made.connect(target.nqn, queue, controller, host) == 0
        assert made.result >> 16 == 2  # authentication is required
        made.controller = made.result & 0xFFFF
        return made

    return connect


@pytest.fixture
def enter(knock):
    def connect(target, host=HOST, key=KEY):
        admin = knock(target, host=host)
        assert chap.prove(admin, target.nqn, key, host=host) is None
        admin.enable()
        queue = knock(target, 1, admin.controller, host)
        assert chap.prove(queue, target.nqn, key, host=host) is None
        return admin, queue

    return connect
