"""Packs bytes in each way that the readers undo, with each format's own tool or library."""

import bz2
import gzip
import io
import lzma
import subprocess
import tarfile
import zipfile


def through(program):
    return lambda data: subprocess.check_output([program, "-c"], input=data)


def tarred(files):
    output = io.BytesIO()
    with tarfile.open(fileobj=output, mode="w") as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return output.getvalue()


def zipped(files):
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return output.getvalue()


COMPRESSIONS = {
    "gzip": lambda data: gzip.compress(data, mtime=0),
    "bzip2": bz2.compress,
    "xz": lambda data: lzma.compress(data, preset=0),
    "zstd": through("zstd"),
    "lz4": through("lz4"),
}
PACKINGS = {
    "plain": lambda data: data,
    **COMPRESSIONS,
    "tar": lambda data: tarred({"données": data}),
    "zip": lambda data: zipped({"données": data}),
    "tar.gz": lambda data: COMPRESSIONS["gzip"](tarred({"file": data})),
    "tar.xz": lambda data: COMPRESSIONS["xz"](tarred({"file": data})),
    "gz.tar": lambda data: tarred({"file.gz": COMPRESSIONS["gzip"](data)}),
}
