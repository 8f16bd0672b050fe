"""Turns a Parquet table into CSV, so that its columns are named and checked as any table's are."""

import io
import shutil
import tempfile
from collections.abc import Iterator
from typing import IO, Any

from omniflash._core import InputError
from omniflash.base.extras import needs
from omniflash.base.unpacking import FREE_BYTES, MOST_EXPANSION

MAGIC = b"PAR1"
BATCH_ROWS = 1 << 14
# A name such as a device's is cut to this, so that no row can grow without bound.
MOST_CHARACTERS = 256


def as_csv(stream: IO[bytes], name: str) -> Iterator[bytes]:
    """Yield a header and the rows, so row N is line N + 1."""
    arrow = needs("pyarrow", "parquet", name)
    for part in ("compute", "csv", "parquet"):
        needs(f"pyarrow.{part}", "parquet", name)
    # Parquet is read from its end, which a pipe or a compressed file does not allow.
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(stream, copy)
        try:
            yield from _rows(arrow, copy, name, FREE_BYTES + MOST_EXPANSION * copy.tell())
        except (arrow.ArrowException, OSError, UnicodeError) as error:
            cause = ascii(str(error).strip()[:200])
            raise InputError(f"{name}: the Parquet is damaged or cut short ({cause})") from None


def _rows(arrow: Any, file: IO[bytes], name: str, most_bytes: int) -> Iterator[bytes]:
    too_much = InputError(
        f"{name}: unpacks to over {MOST_EXPANSION} times its size, which is the limit; if that is "
        "right, save it as CSV"
    )
    metadata = arrow.parquet.read_metadata(file)
    groups = (metadata.row_group(index) for index in range(metadata.num_row_groups))
    if sum(group.total_byte_size for group in groups) > most_bytes:
        raise too_much
    fields = [field for field in metadata.schema.to_arrow_schema() if _is_plain(arrow, field.type)]
    names = [field.name for field in fields]
    table = arrow.parquet.ParquetFile(
        file, metadata=metadata, read_dictionary=names, page_checksum_verification=True
    )
    # A duration becomes a count, so its unit goes into its name.
    header = [
        f"{field.name}_{field.type.unit}" if arrow.types.is_duration(field.type) else field.name
        for field in fields
    ]
    for index, batch in enumerate(table.iter_batches(BATCH_ROWS, columns=names, use_threads=False)):
        columns = [_printable(arrow, column) for column in batch.columns]
        text = io.BytesIO()
        options = arrow.csv.WriteOptions(include_header=index == 0)
        arrow.csv.write_csv(arrow.record_batch(columns, names=header), text, options)
        most_bytes -= text.tell()
        if most_bytes < 0:
            raise too_much
        yield text.getvalue()


def _is_plain(arrow: Any, kind: Any) -> bool:
    """Lists, records and raw bytes can have no role in a request."""
    if arrow.types.is_dictionary(kind):
        kind = kind.value_type
    return bool(
        arrow.types.is_primitive(kind) or arrow.types.is_decimal(kind) or _is_text(arrow, kind)
    )


def _is_text(arrow: Any, kind: Any) -> bool:
    return bool(arrow.types.is_string(kind) or arrow.types.is_large_string(kind))


def _printable(arrow: Any, column: Any) -> Any:
    if arrow.types.is_dictionary(column.type):
        return _printable(arrow, column.dictionary).take(column.indices)
    if arrow.types.is_duration(column.type):
        return column.cast(arrow.int64())
    if _is_text(arrow, column.type):
        short = arrow.compute.utf8_slice_codeunits(column, 0, MOST_CHARACTERS)
        # In a row's first cell, # or % would make the row a comment.
        return arrow.compute.replace_substring_regex(short, r"[\x00-\x1f]|^[#%/`]", "_")
    return column
