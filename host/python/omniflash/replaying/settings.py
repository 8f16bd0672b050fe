"""The options of a replay, checked before any run has been spent."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from omniflash import InputError, _core
from omniflash.base.arguments import deadline_ns, integer, utf8
from omniflash.base.profiles import Overrides, layout_of, load_profile
from omniflash.replaying.cache import cache_folder
from omniflash.replaying.fio import JobFile, is_job_option
from omniflash.replaying.workloads import Workload

DEFAULT_POLICIES = "default"
# What that stands for, by the profile's layout.
USUAL_POLICIES = {
    "fixed": ["base", "ttflash", "omni", "nogc", "omni-nogc"],
    "log": ["conventional", "omni"],
}
MIN_DRIVES, MAX_DRIVES = 3, 32
MOST_SEEDS = 1000


@dataclass(frozen=True)
class Settings:
    """Those of `replay` that are the same for every policy."""

    age: str = "paper"
    fill: float | None = None
    equal: str = "capacity"
    speed: float = 1.0
    repeat: int = 1
    verify: bool = False
    seed: int = 0
    deadline: float | str | None = None
    drives: int = 1
    gc_windows: str | None = None
    fast_fail: bool = True
    shortest_wait: bool = True
    backend: str = "model"
    isolation: str | None = None

    def __post_init__(self) -> None:
        for name in ("repeat", "seed", "drives"):  # JSON cannot hold NumPy's integers
            object.__setattr__(self, name, integer(getattr(self, name), f"--{name}"))
        self._check_past()
        self._check_array()
        if not (math.isfinite(self.speed) and self.speed > 0):
            raise InputError(f"--speed is {self.speed}; it must be above 0, and 2 is twice as fast")
        if not 1 <= self.repeat < 2**32:
            raise InputError(f"--repeat is {self.repeat}; it must be from 1 to 2^32 - 1")
        parse_deadline(self.deadline)
        if self.isolation not in (None, "channel", "die", "shared", "none"):
            raise InputError(f"--isolation is {self.isolation!r}; use channel, die, shared or none")

    def _check_past(self) -> None:
        if self.age not in _core.Age.__members__:
            raise InputError(f"--age is {self.age!r}; use paper, steady, settled or none")
        if self.fill is not None and self.age != "steady":
            raise InputError("--fill applies only to --age steady")
        if self.fill is not None and not 0 < self.fill <= 1:
            raise InputError(
                f"--fill is {self.fill}; it is a share of the capacity, above 0 and up to 1"
            )
        if self.equal not in ("capacity", "fill"):
            raise InputError(f"--equal is {self.equal!r}; use capacity or fill")
        if not 0 <= self.seed < 2**64:
            raise InputError(f"--seed is {self.seed}; it must be from 0 to 2^64 - 1")

    def _check_array(self) -> None:
        if self.drives != 1 and not MIN_DRIVES <= self.drives <= MAX_DRIVES:
            raise InputError(
                f"--drives is {self.drives}; use 1, or {MIN_DRIVES} to {MAX_DRIVES} for RAID-5"
            )
        if self.drives == 1 and self.gc_windows is not None:
            raise InputError("--gc-windows is for an array; add --drives")
        if self.gc_windows not in (None, "static", "dynamic", "off"):
            raise InputError(f"--gc-windows is {self.gc_windows!r}; use static, dynamic or off")
        if self.drives != 1 and self.deadline is not None:
            raise InputError("--deadline is for one drive; an array sets its own")
        if self.drives != 1 and self.age == "settled":
            raise InputError("--age settled is for one drive; use --age steady")

    def seeds(self, count: int) -> range:
        if not 1 <= integer(count, "--seeds") <= min(MOST_SEEDS, 2**64 - self.seed):
            raise InputError(f"--seeds is {count}; it must be from 1 to {MOST_SEEDS:,}")
        return range(self.seed, self.seed + count)

    def native(self, profile: _core.Profile, policy: str) -> _core.ReplayOptions:
        options = _core.ReplayOptions()
        options.profile, options.policy = _core.DriveProfile(profile), policy
        options.backend = utf8(self.backend, "--backend")
        options.age, options.fill = _core.Age[self.age], self.fill or 1.0
        options.equal_fill = self.equal == "fill"
        options.speed, options.repeat, options.seed = self.speed, self.repeat, self.seed
        options.checking = _core.Checking.whole_pages if self.verify else _core.Checking.none
        options.drives, options.gc_windows = self.drives, self.gc_windows or "static"
        options.fast_fail, options.shortest_wait = bool(self.fast_fail), bool(self.shortest_wait)
        options.isolation = self.isolation or ""
        return options

    def cached(self, profile: _core.Profile, policy: str) -> _core.ReplayOptions:
        options = self.native(profile, policy)
        if self.age == "settled" and (folder := cache_folder()):
            options.cache = folder
        return options


def parse_deadline(deadline: float | str | None) -> tuple[int, float | None]:
    """Nanoseconds, or else a percentile."""
    if deadline is None:
        return 0, None
    text = str(deadline).strip().lower()
    try:
        number = float(text.removeprefix("p"))
    except ValueError:
        number = None
    if number is None or (text.startswith("p") and not 0 < number <= 100):
        raise InputError(f"--deadline is {deadline!r}; give microseconds, or a percentile like p95")
    return (0, number) if text.startswith("p") else (deadline_ns(number, "--deadline"), None)


def presumed_layout(profile: str | os.PathLike[str], fields: list[str]) -> str:
    """Whatever is wrong with the profile is reported once the policies are known."""
    try:
        return layout_of(profile, fields)
    except InputError:
        return "fixed"


def policy_list(policy: str | Sequence[str], layout: str = "fixed") -> list[str]:
    """Split `base,omni`, and expand `all` and `default`."""
    known = _core.log_policy_names() if layout == "log" else _core.policy_names()
    sets = {"all": known, DEFAULT_POLICIES: USUAL_POLICIES[layout]}
    given = utf8(policy if isinstance(policy, str) else ",".join(policy), "--policy").split(",")
    names: list[str] = []
    for name in filter(None, (name.strip().lower() for name in given)):
        names += sets.get(name, [name])
    if not names:
        raise InputError(f"--policy names no policy; use {', '.join(known)} or all")
    return list(dict.fromkeys(names))


def assignments(overrides: Overrides) -> list[str]:
    if isinstance(overrides, Mapping):
        return [f"{name}={value}" for name, value in overrides.items()]
    return [overrides] if isinstance(overrides, str) else list(overrides)


def names_job_option(name: str) -> bool:
    return "." in name or is_job_option(name)


def split_overrides(overrides: Overrides) -> tuple[list[str], dict[str, Any]]:
    """The changes to the profile, and those to a job file."""
    fields, options = [], {}
    for text in assignments(overrides):
        name, equals, value = utf8(text, "--set").partition("=")
        if equals and names_job_option(name.strip()):
            options[name.strip()] = value.strip()
        else:
            fields.append(text)
    return fields, options


def with_job_options(workload: Workload, options: dict[str, Any], flag: str = "--set") -> Workload:
    if isinstance(workload, JobFile):
        return workload.changed(options, flag) if options else workload
    if options:
        raise InputError(f"{flag} {next(iter(options))}: is for a job file, and this is a trace")
    return workload


def drive_for(
    profile: str | os.PathLike[str],
    fields: list[str],
    policies: Sequence[str],
    settings: Settings,
) -> _core.Profile:
    """Load the profile, and refuse a policy that cannot run on it."""
    if (
        presumed_layout(profile, fields) == "fixed"
        and not any(list(map(_core.policy_uses_parity, policies)))
        and settings.equal == "capacity"
    ):
        fields = [*fields, "stripe_width=0"]  # so that it needs no room for parity
    drive = load_profile(profile, fields)
    for policy in policies:
        _core.replay_capacity_bytes(settings.native(drive, policy))
    return drive
