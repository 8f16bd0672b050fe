"""Counts one twin's bytes and cycles."""

from collections.abc import Sequence
from typing import Any

from omniflash import _twins
from omniflash._core import Error

MESSAGE_BYTES = 64 << 10
# The pipeline drains between batches, which can only lower a figure. Ctrl-C is seen there.
BATCH_MESSAGES = 256


def rate(byte_count: int, cycles: int) -> dict[str, Any]:
    return {"bytes_per_clock": byte_count / cycles, "bytes": byte_count, "cycles": cycles}


def cut(data: bytes, size: int = MESSAGE_BYTES) -> list[bytes]:
    return [data[start : start + size] for start in range(0, len(data), size)]


class Meter:
    def __init__(self, name: str, workload: str) -> None:
        self.name, self.workload = name, workload
        self.twin = _twins.Twin(name)
        self.cycles = 0

    def run(self, messages: Sequence[tuple[Sequence[int], bytes]]) -> list[bytes]:
        """Return each message's output. They must all succeed."""
        outputs = []
        for start in range(0, len(messages), BATCH_MESSAGES):
            cycles, results = self.twin.run(messages[start : start + BATCH_MESSAGES])
            self.cycles += cycles
            for code, _, output in results:
                if code != 0:
                    raise Error(f"the {self.name} twin gave status {code} on {self.workload}")
                outputs.append(output)
        return outputs

    def check(self, agrees: bool, reference: str) -> None:
        if not agrees:
            raise Error(f"the {self.name} twin disagrees with {reference} on {self.workload}")
