import errno
from functools import partial
from pathlib import Path

import pytest

import pbverify as pv
from pbverify.commands import publishing
from pbverify.engine.runtime.journal import Journal
from pbverify.errors import Interrupted
from pbverify.results.cases import BoundCase

#: The bound's radius comes from a helper and from a file of numbers.
CLAIMS = """
    import helper

    EXTRA = float(np.loadtxt("extra.txt"))

    @pv.bound(source=pv.sources(1), m=pv.integers(1, 9), delta=pv.reals(0.01, 0.5))
    def gap(sample):
        return sample.centre[:, 0], helper.RADIUS + EXTRA
"""
TASKS, SAVED = 6, 3


@pytest.fixture
def cover(write):
    write("RADIUS = 0.5", "helper.py")
    Path("extra.txt").write_text("0.25")
    return partial(pv.coverage, write(CLAIMS), source="sphere:n=1", m=4, trials=TASKS * 2**15, workers=1)


@pytest.fixture
def computed(monkeypatch):
    """The tasks that have been computed rather than recalled, but for reviews in ball arithmetic."""
    tasks, record = [], Journal.record

    def noted(journal, task, value):
        record(journal, task, value)
        tasks.extend([task] * (not isinstance(value, BoundCase)))

    monkeypatch.setattr(Journal, "record", noted)
    return tasks


def interrupt(command, after=SAVED):
    def progress(done, _):
        if done == after:
            raise KeyboardInterrupt

    with pytest.raises(Interrupted) as stopped:
        command(out="out", progress=progress)
    return pv.read_run(stopped.value.folder / "results.json")


def test_an_interrupted_run_reports_and_then_resumes(cover, computed):
    stopped = interrupt(cover)
    assert (stopped.partial, stopped.pending) == (True, ("gap",))
    assert cover(out="out", workers=3) == cover()
    assert len(computed) == len(set(computed)) == TASKS
    assert sorted(path.name for path in Path("out").iterdir()) == ["index.html", "results.json"]


def test_claims_held_in_memory_resume_and_the_partial_report_has_the_finished_ones(computed):
    @pv.inequality(x=pv.choices(1))
    def first(x):
        return x, 2

    @pv.inequality(x=pv.choices(1))
    def second(x):
        return x, 0

    check = partial(pv.check, first, second, workers=1)
    stopped = interrupt(check, after=2)
    assert {result.id for result in stopped} | {*stopped.pending} == {"first", "second"}
    assert check(out="out") == check()
    assert len(computed) == 2


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [("claims.py", "+ EXTRA", "- EXTRA"), ("helper.py", "0.5", "0.1"), ("extra.txt", "0.25", "0.75")],
)
def test_nothing_is_reused_once_the_code_or_its_numbers_change(cover, computed, file, old, new):
    interrupt(cover)
    Path(file).write_text(Path(file).read_text().replace(old, new))
    assert cover(out="out") == cover()
    assert len(computed) == SAVED + TASKS


@pytest.mark.parametrize("change", [{"seed": 1}, {"m": 5}, {"delta": 0.1}, {"source": "two-point"}])
def test_nothing_is_reused_once_a_setting_changes(cover, computed, change):
    interrupt(cover)
    assert cover(out="out", **change) == cover(**change)
    assert len(computed) == SAVED + TASKS


def test_damaged_work_is_done_again(cover, computed):
    interrupt(cover)
    cut, flipped, _ = Path("out/.pbverify-work").glob("*/*")
    cut.write_bytes(cut.read_bytes()[:-9])
    flipped.write_bytes(flipped.read_bytes().replace(b"trials", b"trails"))
    assert cover(out="out") == cover()
    assert len(computed) == TASKS + 2


def test_a_full_disk_keeps_the_earlier_report_and_the_finished_work(cover, computed, monkeypatch):
    earlier, write_bytes = cover(out="out", seed=1), Path.write_bytes
    computed.clear()

    def fill(path, content):
        if len(computed) < SAVED:
            return write_bytes(path, content)
        write_bytes(path, content[:10])
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", fill)
        with pytest.raises(OSError, match="No space"):
            cover(out="out")
    assert pv.read_run("out/results.json") == earlier
    assert cover(out="out") == cover()
    assert len(computed) == TASKS


def test_an_interruption_while_rendering_keeps_every_verdict_and_the_earlier_report(cover, monkeypatch):
    earlier, render = cover(out="out", seed=1), publishing.render_html

    def interrupted_figures(run, figures):
        if figures:
            raise KeyboardInterrupt
        return render(run, figures)

    monkeypatch.setattr(publishing, "render_html", interrupted_figures)
    stopped = interrupt(cover, after=None)
    assert (stopped.partial, stopped.results) == (True, cover().results)
    assert pv.read_run("out/results.json") == earlier
