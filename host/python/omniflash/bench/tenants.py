"""What isolation gives tenants of the log layout, and what it costs a drive's life."""

import os
from collections.abc import Sequence
from typing import Any

from omniflash import InputError, _core
from omniflash.base.profiles import load_profile
from omniflash.bench.log_layout import Progress, log_profile

ISOLATIONS = ("channel", "die", "shared", "none")
PERCENTILES = ("p50", "p99", "p99.9", "p99.99")
#: A life of `tlc` is 2 PB of writes, so its blocks are made few and short. Its dies stay the same.
SHORT_LIFE = ("blocks_per_plane=128", "pages_per_block=3", "export_share=0.55")
#: From Huang et al., "FlashBlox" (FAST '17), for two LevelDB tenants on an open-channel drive.
FLASHBLOX = {
    "p99_die_over_channel": (1.2, 1.7),
    "p99_shared_over_channel": (1.9, 2.6),
    "throughput_channel_over_die": 1.3,
    "throughput_channel_over_shared": 1.6,
    "migration_p99_rise": 0.221,
    "migration_throughput_loss": 0.338,
    "share_of_ideal_life": 0.95,
}

Profile = str | os.PathLike[str]


def _options(
    profile: Profile,
    policy: str,
    isolation: str,
    overrides: Sequence[str],
    seed: int,
    progress: Progress | None,
) -> _core.TenantBenchOptions:
    log_profile(profile, overrides)
    if not 0 <= seed < 2**64:
        raise InputError("--seed must be from 0 to 2^64 - 1")
    report = progress or (lambda _: None)
    return _core.TenantBenchOptions(
        load_profile(profile, overrides), policy, isolation, seed, report
    )


def _duration_ns(seconds: float) -> int:
    if not 0.1 <= seconds <= 3600:
        raise InputError("--seconds must be from 0.1 to 3600")
    return round(seconds * 1e9)


def _in_us(percentiles_ns: Sequence[float]) -> dict[str, float]:
    return {name: ns / 1000 for name, ns in zip(PERCENTILES, percentiles_ns, strict=True)}


def bench_tenant_tails(
    profile: Profile = "tlc",
    policy: str = "omni",
    isolation: str = "channel",
    overrides: Sequence[str] = (),
    *,
    seconds: float = 5,
    seed: int = 0,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """A reader of one half of an aged drive, alone and beside a flat-out writer of the other."""
    options = _options(profile, policy, isolation, overrides, seed, progress)
    found = _core.bench_tenant_tails(options, _duration_ns(seconds))
    return {
        "policy": policy,
        "isolation": isolation,
        "reads": found.reads,
        "alone_us": _in_us(found.alone_ns),
        "beside_us": _in_us(found.beside_ns),
        "write_iops": found.write_iops,
        "flat_out": {
            "read_iops_alone": found.read_iops_alone,
            "read_iops": found.read_iops_beside,
            "write_iops": found.write_iops_beside,
        },
    }


def bench_swap_tails(
    profile: Profile = "tlc",
    policy: str = "omni",
    isolation: str = "channel",
    overrides: Sequence[str] = (),
    *,
    write_iops: int = 0,
    seconds: float = 5,
    seed: int = 0,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """The same two with no swap, and as one begins. With no `write_iops` the writer is flat out."""
    if not 0 <= write_iops <= 10**7:
        raise InputError("--write-iops must be from 0 to 10^7")
    result: dict[str, Any] = {"policy": policy, "isolation": isolation, "offered_iops": write_iops}
    report = progress or (lambda _: None)
    for swaps, key in enumerate(("before", "during")):
        options = _options(
            profile,
            policy,
            isolation,
            overrides,
            seed,
            lambda share: report((len(result) - 3 + share) / 2),
        )
        found = _core.bench_swap_tails(options, _duration_ns(seconds), write_iops, bool(swaps))
        result[key] = {"read_us": _in_us(found.read_ns), "write_iops": found.write_iops}
    return result | {"share_moved": found.share_moved}


def bench_tenant_life(
    profile: Profile = "tlc",
    policy: str = "omni",
    isolation: str = "channel",
    overrides: Sequence[str] = SHORT_LIFE,
    *,
    tenants: int = 8,
    swaps: bool = True,
    seed: int = 0,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """Equal, full tenants, of which one writes until a superblock reaches its rated erases."""
    if not 1 <= tenants <= 32:
        raise InputError("--tenants must be from 1 to 32")
    found = _core.bench_tenant_life(
        _options(profile, policy, isolation, overrides, seed, progress), tenants, swaps
    )
    return {
        "policy": policy,
        "isolation": isolation,
        "tenants": tenants,
        "written_pages": found.written_pages,
        "ideal_pages": found.ideal_pages,
        "share_of_ideal": found.written_pages / found.ideal_pages,
        "share_of_flash": found.writers_superblocks / found.superblocks,
        "rated_erases": found.rated_erases,
        "mean_erases": found.mean_erases,
        "swaps": found.swaps,
    }
