"""libnbd, the reference NBD client, through ctypes: Debian's binding suits only Debian's Python."""

import ctypes
import os
from ctypes import c_char_p, c_int, c_int64, c_size_t, c_uint32, c_uint64, c_void_p

FUA, NO_HOLE, FAST_ZERO = 1, 2, 16


class Callback(ctypes.Structure):
    _fields_ = [("function", c_void_p), ("data", c_void_p), ("free", c_void_p)]


class Client:
    """Each start_ method sends a request and returns a cookie for `finish`."""

    def __init__(self, socket, export=""):
        self.library = ctypes.CDLL("libnbd.so.0")
        self.library.nbd_create.restype = c_void_p
        self.library.nbd_get_error.restype = c_char_p
        self.handle = c_void_p(self.library.nbd_create())
        self.buffers = {}
        self.call("set_strict_mode", c_uint32(0))  # so that the server sees bad requests
        self.call("set_export_name", export.encode())
        self.call("connect_unix", os.fsencode(socket))
        self.size = self.call("get_size", returns=c_int64)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.library.nbd_shutdown(self.handle, c_uint32(0))
        self.library.nbd_close(self.handle)

    def call(self, name, *arguments, returns=c_int):
        function = getattr(self.library, f"nbd_{name}")
        function.restype = returns
        result = function(self.handle, *arguments)
        if result == -1:
            raise OSError(self.library.nbd_get_errno(), self.library.nbd_get_error().decode())
        return result

    def start(self, name, *arguments, flags=0, buffer=None):
        cookie = self.call(f"aio_{name}", *arguments, Callback(), c_uint32(flags), returns=c_int64)
        self.buffers[cookie] = buffer
        return cookie

    def start_read(self, offset, count):
        buffer = ctypes.create_string_buffer(count)
        return self.start("pread", buffer, c_size_t(count), c_uint64(offset), buffer=buffer)

    def start_write(self, offset, data, flags=0):
        arguments = (data, c_size_t(len(data)), c_uint64(offset))
        return self.start("pwrite", *arguments, flags=flags, buffer=data)

    def start_clear(self, command, offset, count, flags=0):
        """`command` is trim or zero."""
        return self.start(command, c_uint64(count), c_uint64(offset), flags=flags)

    def finish(self, cookie):
        while not self.call("aio_command_completed", c_uint64(cookie)):
            assert self.call("poll", 60_000), "the server did not answer"
        return bytes(self.buffers.pop(cookie) or b"")

    def read(self, offset, count):
        return self.finish(self.start_read(offset, count))

    def write(self, offset, data, flags=0):
        self.finish(self.start_write(offset, data, flags))

    def flush(self):
        self.finish(self.start("flush"))
