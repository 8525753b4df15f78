"""The night as real processes: killed, doubled, and by the command line."""

import itertools
import random
import shutil
import subprocess
import sys
import time

import psutil
import pytest

from etalon_reports import nightly
from tests.nightly.scene import BROKEN, A, C, command_line


def backfill(scene, models=("shop", "app"), days=4):
    for model in models:
        scene.etalon(model=model)
        for day in range(1, days + 1):
            scene.predict(day, f"2026-03-{day:02}.csv", model)
    return sorted((model, f"2026-03-{day:02}.csv") for model in models for day in range(1, days + 1))


def assert_each_once(scene, expected):
    assert sorted((row["model"], row["predictions"]) for row in scene.history()) == expected
    assert scene.audit().damage == []
    assert len(scene.fs.glob(f"{scene.root}/archive/**/report.html")) == len(expected)
    assert len(scene.outbox()) == 1


def start(scene, *options):
    return subprocess.Popen(command_line("run", scene.location, *options), stdout=subprocess.DEVNULL)


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def test_a_run_killed_at_random_moments_leaves_every_record_once(scene, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    expected, moments = backfill(scene, days=8), random.Random(5)

    def folders():
        return set(scene.path("archive/models").glob("*/records/*"))

    for _ in range(5):
        before, process = folders(), start(scene, "--workers", 1)
        wait_for(lambda: folders() - before or process.poll() is not None)  # noqa: B023
        time.sleep(moments.choice([0.005, 0.1]) * moments.random())
        process.kill()
        process.wait()
        assert scene.audit().damage == []
    assert not scene.run().failed
    assert_each_once(scene, expected)


class Killed(BaseException):
    pass


def test_a_run_stopped_after_any_write_is_finished_by_the_next(stage, tmp_path, cheap_pdf, monkeypatch):
    for last in itertools.count(1):
        scene, writes = stage(tmp_path / str(last)), itertools.count(1)
        expected = backfill(scene, ["shop"], days=1)

        def stop_after(self, *arguments, write=nightly.Store._write, last=last, writes=writes):
            write(self, *arguments)
            if next(writes) == last:
                raise Killed

        with monkeypatch.context() as patch:
            patch.setattr(nightly.Store, "_write", stop_after)
            try:
                scene.run()
                break
            except Killed:
                assert scene.audit().damage == []
        scene.run()
        assert_each_once(scene, expected)
    assert last > 12


def test_two_runs_at_once_make_no_duplicate_and_no_fork(anywhere):
    expected = backfill(anywhere, ["shop"], days=6)
    processes = [start(anywhere), start(anywhere)]
    assert [process.wait() for process in processes] == [0, 0]
    assert_each_once(anywhere, expected)


@pytest.mark.parametrize("moment", ["report.html", "manifest.json", "000001.json"])
def test_a_run_that_is_overtaken_leaves_nothing_behind(anywhere, monkeypatch, moment):
    expected, create, overtaken = backfill(anywhere, ["shop"], days=2), nightly.Store.create, []

    def let_another_run_first(self, path, content):
        if path.endswith(moment) and not overtaken:
            overtaken.append(path)
            nightly.run(anywhere.store)
        return create(self, path, content)

    monkeypatch.setattr(nightly.Store, "create", let_another_run_first)
    assert not anywhere.run().failed and overtaken
    assert_each_once(anywhere, expected)


def workers_of(process):
    children = psutil.Process(process.pid).children
    wait_for(lambda: sum("spawn_main" in " ".join(child.cmdline()) for child in children()) == 2)
    return children()


def test_no_worker_outlives_a_killed_run(scene, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    backfill(scene, days=15)
    process = start(scene, "--workers", 2)
    children = workers_of(process)
    wait_for(scene.path("archive/models").exists)
    process.kill()
    process.wait()

    def gone(child):
        try:
            return child.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_for(lambda: all(map(gone, children)))
    assert len(scene.history()) < 30


def test_a_killed_worker_costs_no_model(scene, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    expected, process = backfill(scene), start(scene, "--workers", 2)
    next(child for child in workers_of(process) if "spawn_main" in " ".join(child.cmdline())).kill()
    assert process.wait() == 0
    assert_each_once(scene, expected)


def test_exit_statuses(scene):
    scene.night(C, "2026-03-01.csv")
    scene.night(A, "2026-03-05.csv")
    scene.night(BROKEN)
    failed = scene.command("run")
    assert failed.returncode == 1 and failed.stdout.startswith("1 failed; 0 new records.")
    assert scene.command("erase", "--before", "2026-03-02").returncode == 1
    assert len(list(scene.path().rglob("report.html"))) == 2
    assert scene.command("erase", "--before", "2026-03-02", "--yes").returncode == 0
    assert scene.command("audit", "--expect", "0" * 64).returncode == 1
    assert scene.command("history", "--as-of", "yesterday").returncode == 2
    shutil.rmtree(scene.path())
    missing = scene.command("run")
    assert missing.returncode == 2 and "does not exist" in " ".join(missing.stderr.split())


@pytest.mark.parametrize("arguments", [["run"], ["history", "--json"], ["audit"]])
def test_quiet_commands_load_no_heavy_library(scene, arguments):
    scene.night(C)
    line = [
        sys.executable,
        "-X",
        "importtime",
        *command_line(arguments[0], scene.location, *arguments[1:])[1:],
    ]
    done = subprocess.run(line, capture_output=True, text=True, check=True)
    loaded = {entry.rpartition("|")[2].strip() for entry in done.stderr.splitlines()}
    assert "fsspec" in loaded and not loaded & {"pandas", "pyarrow", "weasyprint", "numpy"}
