"""Kept results, Dask, and a run that fails."""

import shutil
import threading
import time

import nbformat
import numpy as np
import pandas as pd
import psutil
import pytest
from distributed import Client, LocalCluster

from rdmtrack import detect_frames, reproduce, simulate_scenario
from rdmtrack.detect.weights import SHIPPED
from rdmtrack.study import cache
from rdmtrack.study.filters import run_filter


def test_results_are_kept_until_an_argument_or_a_weight_changes(tmp_path):
    calls, weights = [], tmp_path / "unet.safetensors"

    def job(*arguments):
        calls.append(arguments)
        return {"n": np.array(len(calls))}

    def result(number):
        return cache.cached(tmp_path / "kept", job, [(weights, number)], local=True)[0]["n"]

    weights.write_bytes(b"a")
    assert [result(1), result(1), result(2), result(1)] == [1, 1, 2, 1]
    (tmp_path / "unet_cvae.safetensors").write_bytes(b"b")
    assert result(1) == 3


def test_a_change_of_code_that_a_job_depends_on_changes_its_key(tmp_path, monkeypatch):
    copy = shutil.copytree(
        SHIPPED.parent, tmp_path / "rdmtrack", ignore=shutil.ignore_patterns("__pycache__")
    )
    monkeypatch.setattr(cache, "PACKAGE", copy)
    versions = []
    for name in ("cli.py", "track/mht.py", "radar/taper.py"):
        (copy / name).write_bytes((copy / name).read_bytes() + b"\n")
        versions.append(cache.code_version.__wrapped__(copy / "study/scenes.py"))
    assert versions[0] == versions[1] != versions[2]


def test_dask_gives_the_local_numbers_even_if_a_worker_is_killed(tmp_path, monkeypatch):
    jobs = [("Mixture", 3.0, 20 + n) for n in range(12)]
    frames = list(simulate_scenario("move-stop-move", 0, 2, 128, 64).frames())
    local, tables = [run_filter(*job) for job in jobs], detect_frames(frames)
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, Client(cluster) as client:
        victim, finished = psutil.Process(cluster.workers[0].pid), []

        def kill():
            while not list(tmp_path.glob("run_filter*")):
                time.sleep(0.01)
            victim.kill()
            finished.append(len(list(tmp_path.glob("run_filter*"))))

        threading.Thread(target=kill, daemon=True).start()
        with monkeypatch.context() as patch:
            patch.setenv("RDMTRACK_SCHEDULER", client.scheduler.address)
            remote = cache.cached(tmp_path, run_filter, jobs)
        found = detect_frames(frames, scheduler=client.scheduler.address)
    assert 0 < finished[0] < len(jobs)
    assert all(np.array_equal(a["NEES/4"], b["NEES/4"]) for a, b in zip(local, remote, strict=True))
    pd.testing.assert_frame_equal(found[0], tables[0])


def test_a_failed_run_names_its_cell_and_leaves_the_figures(tmp_path, monkeypatch):
    first = nbformat.v4.new_code_cell(
        "PROFILE = FOLDER = RETRAIN = SEEDS = 0", metadata={"tags": ["parameters"]}
    )
    book = nbformat.v4.new_notebook(cells=[first, nbformat.v4.new_code_cell("1 / 0")])
    book.metadata.kernelspec = reproduce.KERNEL
    nbformat.write(book, tmp_path / "01_bad.ipynb")
    monkeypatch.setattr(reproduce, "NOTEBOOKS", tmp_path)
    (old := tmp_path / "out" / "figures" / "old.png").parent.mkdir(parents=True)
    old.write_bytes(b"old")
    with pytest.raises(ValueError, match=r"01_bad.ipynb failed in cell 3 \(ZeroDivisionError"):
        reproduce.reproduce(tmp_path / "out", "smoke")
    assert [path.read_bytes() for path in old.parent.iterdir()] == [b"old"]
