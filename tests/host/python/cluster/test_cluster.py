"""Sharded KNN and sweeps on two worker processes, against one drive and one process."""

import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest
from distributed import Client

import omniflash
from omniflash import cluster
from omniflash.cluster import dispatch, shards
from omniflash.serving import nvme

RANDOM = np.random.default_rng(0)
# Few values, so that many rows tie, within a shard and across them.
BASE = RANDOM.integers(0, 3, (9000, 6), dtype=np.uint8)
QUERIES = RANDOM.integers(0, 3, (11, 6), dtype=np.uint8)


@pytest.fixture(scope="module")
def client():
    with cluster.connect(workers=2) as connected:
        yield connected


@pytest.fixture(scope="module")
def drives(tmp_path_factory):
    """An image with the first and last shards of BASE, and a directory with the others."""
    folder = tmp_path_factory.mktemp("drives")
    image, directory = folder / "a.img", folder / "b"
    omniflash.format_image(image, "small")
    directory.mkdir()
    first, second, third, last = np.split(BASE, [4000, 4003, 7000])
    with omniflash.open(image) as drive:
        drive.put("first.npy", first)
        drive.put("last.npy", last)
    np.save(directory / "second.npy", second)
    np.save(directory / "third.npy", third)
    return [
        (image, "first.npy", 0),
        (directory, "second.npy", 1),
        (directory, "third.npy", 1),
        (image, "last.npy", 0),
    ]


def assert_equal(found, wanted):
    np.testing.assert_array_equal(found[0], wanted[0])
    np.testing.assert_array_equal(found[1], wanted[1])


def save(folder, *parts):
    for number, part in enumerate(parts):
        np.save(folder / f"{number}.npy", part)
    return [(folder, f"{number}.npy") for number in range(len(parts))]


@pytest.mark.parametrize(
    ("metric", "place"), [("l2", "device"), ("ip", "host"), ("cosine", "auto")]
)
def test_shards_give_the_answer_of_one_drive(client, drives, metric, place):
    found = cluster.knn(drives, QUERIES, 40, metric, place=place, scheduler=client)
    assert_equal(found, omniflash.knn(BASE, QUERIES, 40, metric))
    assert [(it.worker, it.first_row) for it in found.shards] == [
        ("0", 0),
        ("1", 4000),
        ("1", 4003),
        ("0", 7000),
    ]
    assert found.rows == len(BASE) and sum(found.report.placed.values()) == BASE.nbytes
    assert place == "auto" or found.report.placed[f"{place}_bytes"] == BASE.nbytes


def test_rows_whose_distances_round_together_keep_their_order(client, tmp_path):
    # Rounding takes both cosines past 1, so both distances are 0, but the keys differ.
    query = RANDOM.standard_normal(64).astype(np.float32)
    base = query * RANDOM.uniform(1, 2, (60, 1)).astype(np.float32)
    wanted = omniflash.knn(base, query, 60, "cosine")
    tied = wanted.ids[wanted.distances == 0]
    assert list(tied) != sorted(tied)
    found = cluster.knn(save(tmp_path, *np.split(base, 3)), query, 60, "cosine", scheduler=client)
    assert_equal(found, wanted)


def test_shards_of_whole_numbers_and_of_fractions_are_ranked_together(client, tmp_path):
    parts = [BASE[:50], BASE[50:60].astype(float), BASE[60:90] + 0.25]
    found = cluster.knn(save(tmp_path, *parts), QUERIES, 100, scheduler=client)
    assert_equal(found, omniflash.knn(np.vstack(parts), QUERIES, 100))


def test_a_search_survives_a_worker_that_is_killed_and_restarted(client, drives, tmp_path):
    """The worker dies in the middle of its task, with the image open."""

    def hang_at_the_next_search(marker):
        def hang(*_):
            marker.touch()
            time.sleep(600)

        omniflash.Drive._search_one = hang

    def worker_zero():
        return next(it.address for it in dispatch.workers_of(client) if it.name == "0")

    before = worker_zero()
    client.run(hang_at_the_next_search, tmp_path / "begun", workers=[before])
    pid = client.run(os.getpid, workers=[before])[before]
    with ThreadPoolExecutor(1) as pool:
        searching = pool.submit(cluster.knn, drives, QUERIES, 40, scheduler=client)
        while not (tmp_path / "begun").exists() and not searching.done():
            time.sleep(0.01)
        assert (tmp_path / "begun").exists()
        os.kill(pid, signal.SIGKILL)
        found = searching.result()
    assert_equal(found, omniflash.knn(BASE, QUERIES, 40))
    assert found.shards[0].worker == "0" and worker_zero() != before


def test_searches_of_one_image_on_different_workers_take_turns(client, drives):
    def search(worker):
        return cluster.knn([(*drives[0][:2], worker)], QUERIES, scheduler=client)

    with ThreadPoolExecutor(4) as pool:
        for found in pool.map(search, [0, 1, 0, 1]):
            assert_equal(found, omniflash.knn(BASE[:4000], QUERIES))


def test_a_search_waits_its_turn_at_a_remote_drive(client, tmp_path):
    omniflash.format_image(tmp_path / "far.img", "small")
    with nvme.serving(tmp_path / "far.img", "--nvme-tcp=0") as target:
        shard = [(target.address, "base.npy")]
        with ThreadPoolExecutor(1) as pool, omniflash.open(target.address) as drive:
            drive.put("base.npy", BASE)
            with pytest.raises(omniflash.Error, match="another program"):
                cluster.knn(shard, QUERIES, scheduler=client, wait=0.5)
            search = pool.submit(cluster.knn, shard, QUERIES, scheduler=client)
            with pytest.raises(TimeoutError):
                search.result(timeout=0.5)
        assert_equal(search.result(), omniflash.knn(BASE, QUERIES))


def test_what_is_wrong_with_a_shard_is_named(client, drives, tmp_path):
    image, directory = drives[0][0], drives[1][0]
    for given, kind, message in [
        ([], omniflash.InputError, "no shards"),
        (["a.npy"], omniflash.InputError, r"a shard is \(drive, name\)"),
        ([(tmp_path / "absent", "a.npy")], omniflash.InputError, "absent: no worker has"),
        ([(directory, "absent.npy", 1)], FileNotFoundError, "on worker 1.*absent.npy"),
        ([(image, "first.npy", "far")], omniflash.Error, "needs worker far.*0 on 127.0.0.1"),
        (save(tmp_path, np.ones((2, 5))), omniflash.InputError, "0.npy has 5 dimensions.*worker"),
    ]:
        with pytest.raises(kind, match=message):
            cluster.knn(given, QUERIES, scheduler=client, wait=0)
    with omniflash.open(image), pytest.raises(omniflash.Error, match=f"process {os.getpid()}"):
        cluster.knn(drives, QUERIES, scheduler=client)


def test_a_path_that_two_hosts_have_needs_its_worker_named():
    class EveryoneHasIt:
        def run(self, *_, workers, on_error):
            return dict.fromkeys(workers, True)

    workers = [dispatch.Worker(f"at {name}", name, f"host-{name}") for name in "ab"]
    with pytest.raises(omniflash.InputError, match="host-a and host-b"):
        shards.Beside(EveryoneHasIt(), cluster.Shard("/drive", "x"))(workers)
    assert shards.Beside(None, cluster.Shard("/drive", "x", "host-b"))(workers) == workers[1:]
    # Once it is found on one host, another cannot stand in.
    beside = shards.Beside(EveryoneHasIt(), cluster.Shard("/drive", "x"))
    assert beside(workers[:1]) == workers[:1] and beside(workers[1:]) == []


def test_a_sweep_gives_what_each_replay_gives(client, tmp_path):
    traces = [tmp_path / f"{name}.csv" for name in "ab"]
    for step, trace in enumerate(traces, 2):
        rows = (f"{n * 300},{'RW'[n % step == 0]},{n * 7919 % 999 * 4096},4096" for n in range(300))
        trace.write_text("\n".join(["time_us,op,offset,size", *rows]))
    (slow := tmp_path / "slow.toml").write_text(
        omniflash.base.profiles.load_profile("small", {"read_us": 90}).to_toml()
    )
    profiles, keywords = ["small", slow], {"overrides": {"erase_us": 999}, "repeat": 2, "seed": 3}
    rows = iter(cluster.sweep(traces, "base,omni", profiles, scheduler=client, **keywords))
    for trace in traces:
        for profile in profiles:
            wanted = omniflash.replay(trace, "base,omni", profile=profile, **keywords)
            for policy, run in wanted.items():
                cell = {"trace": str(trace), "profile": str(profile), "policy": policy}
                assert next(rows).items() >= (cell | run.summary()).items()
    assert next(rows, None) is None
    traces[1].write_text("no trace")
    with pytest.raises(omniflash.InputError, match=r"b\.csv.*on worker"):
        cluster.sweep(traces, "base", "small", scheduler=client)


def test_the_local_cluster_listens_on_loopback_and_takes_only_its_own_client(client):
    workers = [psutil.Process(pid) for pid in client.run(os.getpid).values()]
    listening = {
        connection.laddr.ip
        for process in (psutil.Process(), *workers)
        for connection in process.net_connections("tcp")
        if connection.status == psutil.CONN_LISTEN
    }
    assert listening == {"127.0.0.1"}
    assert client.scheduler.address.startswith("tls://")
    with pytest.raises(OSError):
        Client(client.scheduler.address.replace("tls", "tcp"), timeout=0.3)


def test_the_commands_run_on_a_new_cluster_or_at_an_address(cli, drives, tmp_path):
    from distributed import LocalCluster

    np.save(tmp_path / "q.npy", QUERIES)
    given = [word for drive, name, _ in drives for word in ("--shard", drive, name)]
    found = cli.json("cluster", "knn", tmp_path / "q.npy", *given, "--workers", 1)
    assert_equal((found["ids"], found["distances"]), omniflash.knn(BASE, QUERIES))

    (trace := tmp_path / "t.csv").write_text("time_us,op,offset,size\n0,R,0,4096\n9,W,0,4096\n")
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}
    with LocalCluster(n_workers=1, processes=False, **local) as other:
        sweep = ("cluster", "sweep", trace, "--profile", "small", "--policy", "pb")
        table = cli(*sweep, "--scheduler", other.scheduler_address).stdout
    assert table.splitlines()[-1].split()[0] == "pb"


def test_a_scheduler_that_is_not_there_is_named():
    import dask

    with socket.socket() as unheard, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(omniflash.Error, match="no Dask scheduler answers"):
            cluster.sweep("synthetic", scheduler=f"127.0.0.1:{unheard.getsockname()[1]}")
    with pytest.raises(omniflash.InputError, match="tcp://HOST:PORT"):
        cluster.sweep("synthetic", scheduler="nonsense://127.0.0.1")


def test_without_dask_the_cure_is_named():
    script = "import sys; sys.modules['distributed'] = None; from omniflash import cluster"
    assert b"[dask]" in subprocess.run([sys.executable, "-c", script], capture_output=True).stderr
