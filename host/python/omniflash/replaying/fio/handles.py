"""The placement handles that a job's writes name."""

import re

from omniflash.replaying.fio.values import Values

MOST_LISTED = 128
HIGHEST = 0xFFFF
# A number as C reads it, so with a leading zero it is octal.
INDEX = r"\s*(0x[0-9a-f]{1,8}|0[0-7]{0,11}|[1-9][0-9]{0,9})\s*"


def index_in(text: str) -> int:
    return int(text, 8 if re.fullmatch("0[0-7]+", text) else 0)


class Handles:
    def __init__(self, values: Values) -> None:
        self.values = values
        kind = values.choice("dataplacement", ("none", "fdp"))
        #: The setting that turns placement on, if one does.
        self.switch = values["dataplacement"] if kind == "fdp" else None
        if values.switch("fdp"):
            self.switch = values["fdp"]
        self.at_random = values.choice("fdp_pli_select", ("roundrobin", "random")) == "random"
        self.listed = self.read_list() if "fdp_pli" in values else []
        if self.listed and not self.switch:
            values.warnings.append(values["fdp_pli"].message("does nothing without fdp=1"))

    def read_list(self) -> list[int]:
        """In rising order, as fio keeps it. One that is listed twice takes two turns."""
        setting, listed = self.values["fdp_pli"], list[int]()
        for item in setting.value.lower().removesuffix(",").split(","):
            found = re.fullmatch(f"{INDEX}(?:-{INDEX})?", item)
            if not found:
                setting.refuse("must list handles by number, such as 1 or 0,2-4")
            first, last = index_in(found[1]), index_in(found[2] or found[1])
            if not first <= last <= HIGHEST:
                setting.refuse(f"must have numbers up to {HIGHEST:,}, and ranges that rise")
            listed += range(first, last + 1)
            if len(listed) > MOST_LISTED:
                setting.refuse(f"lists over {MOST_LISTED} handles")
        return sorted(listed)

    def among(self, count: int) -> list[int]:
        """In a namespace that has this many. With no list, a job uses them all."""
        if not self.switch:
            return []
        if count == 0:
            self.switch.refuse(
                "needs placement handles, which only one drive of the log layout has; "
                "use --profile tlc-small, or remove it"
            )
        if self.listed and self.listed[-1] >= count:
            self.values["fdp_pli"].refuse(
                f"names handle {self.listed[-1]}, and the last of this namespace's is {count - 1}; "
                "use lower ones, fewer filenames, or a larger --set buffer_bytes"
            )
        return self.listed or list(range(count))
