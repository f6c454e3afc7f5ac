"""Stores, parts and clusters give the counts of one uninterrupted run on one core."""

import json
import signal
import socket
import subprocess
import sys
import time

import numpy as np
import pytest

import combiner

TARGET, AT, TOYS = "lhcb_hhpi0_2022", [20, 60, 120], 2000
COMMAND = ["scan", TARGET, "--var", "gamma", "--at", "20,60,120", "--seed", 3, "--toys", TOYS]


@pytest.fixture(scope="module")
def scan(loaded):
    def scan(**options):
        return loaded(TARGET).scan("gamma", **{"at": AT, "toys": 600, "seed": 3} | options)

    return scan


@pytest.fixture(scope="module")
def one_core(scan):
    return scan(toys=TOYS, jobs=1).to_dict()["plugin"]


@pytest.fixture(scope="module")
def unstored(scan):
    """The scan that the tests make with a store, without one."""
    return scan()


def batches(store):
    return {path: path.stat().st_mtime_ns for path in store.glob("batches/*/*.toys")}


def same(one, two):
    return one.to_dict()["plugin"] == two.to_dict()["plugin"]


def wait_for(condition):
    deadline = time.monotonic() + 240
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.slow
def test_a_store_is_reused_and_extended(scan, unstored, tmp_path):
    first = scan(store=tmp_path)
    saved = batches(tmp_path)
    assert same(first, unstored) and same(first, scan(store=tmp_path))
    assert same(scan(store=tmp_path, toys=333), scan(toys=333))
    assert batches(tmp_path) == saved
    assert same(scan(store=tmp_path, toys=900), scan(toys=900))
    assert saved.items() < batches(tmp_path).items()
    assert sum(int(path.stem.split("-")[1]) for path in batches(tmp_path)) == 3 * 900


@pytest.mark.slow
def test_a_store_of_other_inputs_or_options_is_refused(scan, tmp_path):
    scan(store=tmp_path, toys=10)
    for options, words in (
        ({"seed": 4}, "seed is 3, not 4"),
        ({"search": "local"}, "search"),
        ({"method": "berger-boos"}, "method"),
    ):
        with pytest.raises(combiner.InputError, match=words):
            scan(store=tmp_path, **options)
    for options in (
        {"sources": "stat"},
        {"fix": {"x_D": 0.004}},
        {"asymmetric": "split"},
        {"within": {"gamma": (0, 130)}},
    ):
        with pytest.raises(combiner.InputError, match="inputs differ"):
            combiner.load(TARGET, **options).scan("gamma", at=AT, toys=10, seed=3, store=tmp_path)
    manifest = tmp_path / "store.json"
    manifest.write_text(manifest.read_text().replace('"format": 1', '"format": 2'))
    with pytest.raises(combiner.InputError, match="format 2"):
        scan(store=tmp_path)


@pytest.fixture
def defined(write, tmp_path):
    """defined(expression, store) scans R, which a definition that no observable uses makes that expression."""
    write(
        """
        parameters: {a: {limits: [0, null]}, b: {}}
        observables: {A: {value: -1 ± 1, theory: a}, B: {value: 0 ± 1, theory: b}}
        """
    )

    def defined(expression, store, command="scan", **options):
        path = write(f"measurements: [m.yaml]\ndefine: {{R: S, S: {expression}}}\n", "combination.yaml")
        where = {"at": [0.25, 1]} if command == "scan" else {"experiments": 3}
        return getattr(combiner.load(path), command)("R", **{"toys": 100} | where | options, store=tmp_path / store)

    return defined


def as_in_release_1(store):
    content = json.loads((store / "store.json").read_text())
    del content["definitions"]
    (store / "store.json").write_text(json.dumps(content))


@pytest.mark.parametrize("command", ["scan", "coverage"])
def test_a_store_of_another_definition_is_refused(defined, command):
    assert str(defined("b", "toys", command)) == str(defined("(b)", "toys", command))
    for other in ("a", "1.001*b"):
        with pytest.raises(combiner.InputError, match="another definition of R"):
            defined(other, "toys", command)


@pytest.mark.slow
def test_a_store_that_records_no_definition_is_checked_by_its_toys(defined, tmp_path):
    defined("b", "old")
    as_in_release_1(tmp_path / "old")
    saved = batches(tmp_path / "old")
    assert same(defined("b", "old", toys=150), defined("b", "fresh", toys=150))
    assert saved.items() < batches(tmp_path / "old").items()
    assert same(other := defined("a", "old"), defined("a", "other")) and "set aside" in " ".join(other.remarks)


@pytest.mark.slow
def test_toys_of_two_definitions_are_never_counted_together(defined, tmp_path):
    defined("a", "one", part=(1, 2))
    defined("b", "two", part=(2, 2))
    for sources, into in ((["one", "two"], "new"), (["one"], "two")):
        with pytest.raises(combiner.InputError, match="another definition of R"):
            combiner.merge_stores([tmp_path / source for source in sources], tmp_path / into)
    # A merge fits nothing, so what an old store brings in is found out when it is used.
    as_in_release_1(tmp_path / "two")
    combiner.merge_stores([tmp_path / "two", tmp_path / "one"], tmp_path / "mixed")
    mixed = defined("a", "mixed")
    assert same(mixed, defined("a", "fresh"))
    assert any("no longer give" in remark for remark in mixed.remarks)
    assert not any("no longer give" in remark for remark in defined("a", "mixed").remarks)


@pytest.mark.slow
def test_damaged_batches_are_reported_and_made_again(scan, tmp_path):
    first = scan(store=tmp_path)
    cut, flipped, swapped, *_, other = sorted(batches(tmp_path))
    cut.write_bytes(cut.read_bytes()[:-8])
    flipped.write_bytes(flipped.read_bytes()[:-1] + b"\x7f")
    swapped.write_bytes(other.read_bytes())
    again = scan(store=tmp_path)
    assert same(first, again)
    (remark,) = (remark for remark in again.remarks if "Damaged" in remark)
    assert all(str(path) in remark for path in (cut, flipped, swapped))
    assert scan(store=tmp_path).remarks == first.remarks


@pytest.mark.slow
def test_parts_merge_and_a_batch_merged_twice_counts_once(scan, unstored, tmp_path, run):
    parts = [scan(store=tmp_path / f"part{i}", part=(i, 3)) for i in (1, 2, 3)]
    assert all(part.plugin.toys.tolist() == [200] * 3 and not part.plugin.intervals for part in parts)
    scan(store=tmp_path / "overlap", toys=350)
    run("merge", "part1", "part2", "part3", "part2", "overlap", "-o", "all")
    assert combiner.merge_stores([tmp_path / "part1"], tmp_path / "all").copied == 0
    merged = batches(tmp_path / "all")
    assert same(scan(store=tmp_path / "all"), unstored)
    assert batches(tmp_path / "all") == merged
    scan(store=tmp_path / "foreign", seed=9, toys=10)
    assert "seed is 9" in run("merge", "all", "foreign", "-o", "new", status=2).stderr
    assert not (tmp_path / "new").exists()


@pytest.mark.slow
@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_run_resumes(tmp_path, run, one_core, how):
    command = [*map(str, COMMAND), "--store", "toys", "--jobs", "1"]
    # A test run in the background inherits an ignored SIGINT.
    program = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler); import combiner.__main__"
    with subprocess.Popen([sys.executable, "-c", program, *command], cwd=tmp_path, stderr=subprocess.PIPE) as process:
        wait_for(lambda: batches(tmp_path / "toys"))
        process.send_signal(how)
        assert b"Traceback" not in process.communicate()[1]
    assert process.returncode in (-signal.SIGKILL, 130)
    kept = batches(tmp_path / "toys")
    assert json.loads(run(*command, "--json", "-").stdout)["plugin"] == one_core
    assert kept.items() < batches(tmp_path / "toys").items()


@pytest.fixture
def cluster(tmp_path):
    """A scheduler and two workers as separate processes on loopback."""
    address_file = tmp_path / "scheduler.json"
    shared = [
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
        "--scheduler-file",
        address_file,
    ]

    def start(*arguments):
        return subprocess.Popen(
            [sys.executable, "-m", "dask", *arguments, *shared], cwd=tmp_path, stderr=subprocess.DEVNULL
        )

    processes = [start("scheduler", "--port", "0")]
    processes += [start("worker", "--no-nanny", "--nthreads", "1", "--local-directory", tmp_path) for _ in range(2)]
    try:
        from distributed import Client

        with Client(scheduler_file=str(address_file), timeout=120, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            yield client, processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_gives_the_same_counts(cluster, scan, one_core, unstored, run):
    client, (_, victim, _) = cluster

    def kill_midway(task, done, total):
        if task == "Toys" and 0 < done < total / 2:
            victim.kill()

    assert scan(toys=TOYS, scheduler=client, progress=kill_midway).to_dict()["plugin"] == one_core
    assert victim.wait(10) == -signal.SIGKILL
    by_address = json.loads(run(*COMMAND[:-1], 600, "--scheduler", client.scheduler.address, "--json", "-").stdout)
    assert np.array_equal(by_address["plugin"]["histogram"], unstored.plugin.histogram)


def test_what_would_fail_later_is_refused_before_any_toy(run, tmp_path, monkeypatch):
    (tmp_path / "file").write_text("mine")
    monkeypatch.setitem(sys.modules, "distributed", None)
    endless = [*COMMAND[:-1], 50_000_000]
    assert "cannot be written" in run(*endless, "--store", "file/toys", status=2).stderr
    assert "cannot be written" in run(*endless, "--json", "nowhere/out.json", status=2).stderr
    assert "cannot be written" in run(*endless, "--plot", "nowhere/out.png", status=2).stderr
    assert "[cluster]" in run(*endless, "--scheduler", "tcp://127.0.0.1:1", status=2).stderr
    assert (tmp_path / "file").read_text() == "mine"


@pytest.mark.slow
def test_an_unreachable_scheduler_is_refused(run, tmp_path, monkeypatch):
    monkeypatch.setattr("combiner.toys.workers._CONNECT_SECONDS", 0.5)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        done = run(*COMMAND, "--scheduler", address, "--store", "toys", status=2)
    assert f"no Dask scheduler answers at {address}" in done.stderr
    assert not (tmp_path / "toys").exists()
