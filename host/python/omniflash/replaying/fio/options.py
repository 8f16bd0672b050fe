"""Every option of fio's, by what a replay does with it."""

import difflib

ALIASES = {
    "readwrite": "rw",
    "blocksize": "bs",
    "blocksize_range": "bsrange",
    "blockalign": "ba",
    "blocksize_unaligned": "bs_unaligned",
    "io_limit": "io_size",
    "wait_for_previous": "stonewall",
    "timeout": "runtime",
    "iodepth_batch_submit": "iodepth_batch",
    "iodepth_batch_complete": "iodepth_batch_complete_min",
    "fill_fs": "fill_device",
    "ss": "steadystate",
    "ss_dur": "steadystate_duration",
    "ss_ramp": "steadystate_ramp_time",
    "data_placement": "dataplacement",
    "plids": "fdp_pli",
    "plid_select": "fdp_pli_select",
}


def names(text: str) -> frozenset[str]:
    return frozenset(text.split())


TAKEN = names("""
    name filename directory filesize kb_base numjobs loops stonewall exitall randseed
    rw rwmixread rwmixwrite rw_sequencer percentage_random random_distribution norandommap
    bs bsrange bssplit ba size io_size number_ios offset offset_align offset_increment
    iodepth rate rate_iops rate_process thinktime thinktime_blocks
    runtime time_based ramp_time startdelay
    fdp dataplacement fdp_pli fdp_pli_select
""")

# These concern only the host: its engine, files, memory, processors, data and reports.
IGNORED = names("""
    description ioengine direct buffered atomic sync invalidate thread unit_base
    filename_format unique_filename lockfile openfiles file_service_type ioscheduler
    create_serialize create_fsync create_on_open allow_file_create allow_mounted_write pre_read
    unlink unlink_each_loop fallocate fadvise_hint overwrite end_fsync fsync_on_close
    randrepeat allrandrepeat softrandommap random_generator thinktime_spin rate_cycle
    zero_buffers refill_buffers scramble_buffers buffer_pattern buffer_compress_percentage
    buffer_compress_chunk dedupe_percentage dedupe_mode dedupe_working_set_percentage dedupe_global
    iomem mem iomem_align mem_align hugepage-size lockmem
    nice prio prioclass cpus_allowed cpus_allowed_policy cpumask numa_cpu_nodes numa_mem_policy
    cgroup cgroup_weight cgroup_nodelete uid gid exec_prerun exec_postrun
    clocksource gtod_reduce gtod_cpu
    fixedbufs nonvectored force_async registerfiles sqthread_poll sqthread_poll_cpu cmd_type hipri
    hipri_percentage userspace_reap nowait uri
    xnvme_async xnvme_sync xnvme_admin xnvme_dev_nsid xnvme_iovec
    do_verify verify_offset verify_interval verify_pattern verify_fatal verify_dump verify_async
    verify_async_cpus verify_backlog verify_backlog_batch verify_state_save verify_state_load
    experimental_verify trim_verify_zero trim_backlog trim_backlog_batch
    group_reporting new_group stats unified_rw_reporting per_job_logs write_iolog
    write_bw_log write_lat_log write_hist_log write_iops_log log_entries log_avg_msec log_hist_msec
    log_hist_coarseness log_max_value log_window_value log_offset log_prio log_issue_time
    log_compression log_compression_cpus log_store_compressed log_unix_epoch log_alternate_epoch
    log_alternate_epoch_clock_id block_error_percentiles bwavgtime iopsavgtime disk_util
    disable_lat disable_clat disable_slat disable_bw_measurement disable_bw
    slat_percentiles clat_percentiles lat_percentiles percentile_list significant_figures
    exitall_on_error continue_on_error ignore_error error_dump
""")

# These would change the load. Each passes only with a value that leaves it as it is.
UNSUPPORTED = dict.fromkeys(
    names("""
    fsync fdatasync write_barrier sync_file_range bs_unaligned bs_is_seq_rand file_append
    fill_device create_only opendir verify_only trim_percentage serialize_overlap iodepth_low
    thinktime_iotime rate_min rate_iops_min rate_ignore_thinktime max_latency
    latency_target latency_window latency_percentile latency_run wait_for flow flow_id flow_sleep
    read_iolog read_iolog_chunked merge_blktrace_file merge_blktrace_scalars merge_blktrace_iters
    replay_no_stall replay_time_scale replay_redirect replay_align replay_scale replay_skip
    zonerange zonesize zonecapacity zoneskip read_beyond_wp max_open_zones job_max_open_zones
    ignore_zone_limits zone_reset_threshold zone_reset_frequency
    steadystate steadystate_duration steadystate_ramp_time profile
    cmdprio cmdprio_class cmdprio_percentage cmdprio_bssplit dp_scheme num_range
    """),
    ("0",),
) | {
    "nrfiles": ("1",),
    "iodepth_batch": ("1",),
    "iodepth_batch_complete_min": ("1",),
    "iodepth_batch_complete_max": ("1",),
    "io_submit_mode": ("inline",),
    "thinktime_blocks_type": ("complete",),
    "exit_what": ("group",),
    "verify": ("0", "none", "null"),
    "zonemode": ("none",),
    "write_hint": ("none",),
}

SYNCHRONOUS_ENGINES = names("sync psync vsync pvsync pvsync2 mmap")


def canonical(option: str) -> str:
    return ALIASES.get(option.lower(), option.lower())


def is_job_option(option: str) -> bool:
    return any(canonical(option) in known for known in (TAKEN, IGNORED, UNSUPPORTED))


def objection(option: str, value: str) -> str | None:
    """Why a replay cannot run a job that has this option."""
    if option in UNSUPPORTED and value.lower() not in UNSUPPORTED[option]:
        return "would change the load, and is not supported; remove it"
    if is_job_option(option):
        return None
    near = difflib.get_close_matches(option, sorted(TAKEN | IGNORED), 1)
    return "is not an option of fio's" + (f"; did you mean {near[0]}?" if near else "")
