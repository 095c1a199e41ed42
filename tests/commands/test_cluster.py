import json
import subprocess
import sys
import time
from contextlib import ExitStack
from types import ModuleType

import pytest

import pbverify as pv
from pbverify.engine.runtime import cluster as cluster_module

pytest.importorskip("distributed")
pytestmark = pytest.mark.slow

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
HELPER = """
    from dataclasses import dataclass

    @dataclass
    class Radius:
        constant: float

        def at(self, m):
            return self.constant / np.sqrt(m)

    def cube(rng, count):
        return rng.uniform(-0.5, 0.5, (count, 2))

    source = pv.sampled_source(cube, centre=[0, 0], covariance=np.eye(2) / 12)
"""
CLAIMS = """
    import os
    import helper

    @pv.costly(30)
    @pv.bound(source=pv.sources(2), m=pv.integers(1, 50), delta=pv.reals(0.05, 0.5))
    def gap(sample, source, m):
        open(f"ran-{os.getpid()}", "w").close()
        return np.linalg.norm(sample.centre - source.centre, axis=-1), helper.Radius(1.2).at(m)

    @pv.costly(30)
    @pv.expectation(posterior=pv.posteriors("gaussian", 1), range=(-1, 1))
    def sign(w, posterior):
        return np.sign(w[:, 0]), pv.sign_moments(posterior, [1.0])[0]
"""


def started(tmp_path_factory):
    """A scheduler's address, and two workers that run in a folder where no claim file is."""
    folder = tmp_path_factory.mktemp("cluster")
    card = folder / "scheduler.json"
    with ExitStack() as stack:

        def start(*arguments):
            command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK, "--scheduler-file", card]
            process = stack.enter_context(subprocess.Popen(command, cwd=folder))
            stack.callback(process.kill)
            return process

        scheduler = start("scheduler", "--port", "0")
        workers = [
            start("worker", "--nthreads", "2", "--no-nanny", "--local-directory", folder) for _ in range(2)
        ]
        while not (card.exists() and card.read_text().endswith("}")):
            assert scheduler.poll() is None
            time.sleep(0.1)
        yield json.loads(card.read_text())["address"], workers, folder


cluster = pytest.fixture(started, scope="module", name="cluster")
doomed = pytest.fixture(started, name="doomed")


@pytest.fixture
def claims(write):
    write(HELPER, "helper.py")
    return write(CLAIMS)


def test_a_cluster_gives_the_numbers_that_threads_give(cluster, claims):
    address, _, folder = cluster
    remote = pv.check(claims, "pinsker", effort="quick", dask=address)
    assert list(folder.glob("ran-*"))
    assert [result.verdict for result in remote] == ["refuted", "holds", "holds"]
    assert remote.to_json() == pv.check(claims, "pinsker", effort="quick", workers=1).to_json()


def test_a_numpyro_model_is_sampled_on_two_threads_of_a_worker(cluster, claims, write):
    write(
        """
        import numpyro

        def model():
            numpyro.sample("v", numpyro.distributions.Uniform(-0.5, 0.5).expand([2]))

        source = pv.model_source(model, centre=[0, 0], covariance=np.eye(2) / 12)
        """,
        "models.py",
    )
    grid = {"source": "models.py::source", "m": 5, "trials": 8 * 2**15}
    remote = pv.coverage(f"{claims}::gap", dask=cluster[0], **grid)
    assert remote[0].verdict == "holds"
    assert remote.to_json() == pv.coverage(f"{claims}::gap", workers=1, **grid).to_json()


def test_a_worker_with_other_versions_is_refused(cluster, claims, monkeypatch):
    here = cluster_module.versions() | {"numpy": "1.0"}
    monkeypatch.setattr(cluster_module, "versions", lambda: here)
    with pytest.raises(pv.InputError, match=r"worker has numpy .* this machine has 1\.0"):
        pv.check(claims, effort="quick", dask=cluster[0])


def test_a_claim_that_cannot_be_sent_is_refused(cluster, write):
    claims = write("""
        import threading

        LOCK = threading.Lock()

        @pv.inequality(x=pv.choices(1))
        def locked(x):
            with LOCK:
                return x, 2
    """)
    with pytest.raises(pv.InputError, match="Run it without --dask"):
        pv.check(claims, dask=cluster[0])


def test_a_package_that_the_workers_lack_is_named(cluster, write, monkeypatch):
    installed = ModuleType("installed_here_only")
    installed.LIMIT = 2
    monkeypatch.setitem(sys.modules, installed.__name__, installed)
    claims = write("""
        import installed_here_only

        @pv.inequality(x=pv.choices(1))
        def limited(x):
            return x, installed_here_only.LIMIT
    """)
    with pytest.raises(pv.InputError, match="worker lacks a package: No module named 'installed_here_only'"):
        pv.check(claims, dask=cluster[0])


def test_a_worker_that_is_killed_in_mid_run_changes_no_number(cluster, claims):
    address, workers, folder = cluster
    grid = {"source": "helper.py::source", "m": 20, "trials": 40 * 2**15}
    for trace in folder.glob("ran-*"):
        trace.unlink()
    killed = []

    def kill_a_busy_worker(done, total):
        if not killed and done > 3:
            killed.append(next(worker for worker in workers if (folder / f"ran-{worker.pid}").exists()))
            killed[0].kill()
            assert done < total / 2

    remote = pv.coverage(claims, dask=address, progress=kill_a_busy_worker, **grid)
    assert killed[0].poll() is not None
    assert remote.to_json() == pv.coverage(claims, **grid).to_json()


def test_losing_the_last_worker_ends_the_run(doomed, claims, monkeypatch):
    address, workers, _ = doomed
    monkeypatch.setattr(cluster_module, "RETURN_TIMEOUT", 2)

    def kill_them_all(done, _total):
        for worker in workers * (done > 0):
            worker.kill()

    with pytest.raises(pv.InputError, match="no worker"):
        pv.coverage(
            claims, dask=address, progress=kill_them_all, source="helper.py::source", m=20, trials=2**22
        )
