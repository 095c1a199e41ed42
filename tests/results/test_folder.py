import errno
import os

import pytest

from pbverify.errors import InputError
from pbverify.results.folder import PAGE, PAGE_MARK, RESULTS, OutputFolder
from pbverify.results.run import Run


def report(**fields):
    run = Run(versions={"pbverify": "0"}, **fields)
    return {RESULTS: run.to_json().encode(), PAGE: PAGE_MARK + run.command.encode()}


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_our_files_are_replaced_and_others_are_left_alone(tmp_path):
    (tmp_path / "notes.txt").write_bytes(b"mine")
    OutputFolder(tmp_path).write(report())
    OutputFolder(tmp_path).write(report(command="search"))
    assert contents(tmp_path) == {**report(command="search"), "notes.txt": b"mine"}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (RESULTS, b'{"accuracy": 0.9}'),
        (RESULTS, b'{"schema": 1, "results": []}'),
        (RESULTS, report()[RESULTS].replace(b'"schema":1', b'"schema":2')),
        (PAGE, b"<html>My thesis</html>"),
        ("tables/verdicts.csv", b"a,b"),
    ],
)
def test_a_foreign_file_stops_the_whole_write(tmp_path, name, content):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match="Move it, or choose another --out"):
        OutputFolder(tmp_path).write({**report(), "tables/verdicts.csv": b"id"})
    assert contents(tmp_path) == {name: content}


def test_an_export_is_ours_until_the_user_edits_it(tmp_path):
    folder = OutputFolder(tmp_path)
    folder.write({"report.md": b"first"})
    folder.write({"report.md": b"second"})
    (tmp_path / "report.md").write_bytes(b"second, edited")
    with pytest.raises(InputError, match=r"report\.md"):
        folder.write({"report.md": b"third"})


def test_our_own_truncated_results_do_not_lock_the_folder(tmp_path):
    (tmp_path / RESULTS).write_bytes(report()[RESULTS][:-30])
    OutputFolder(tmp_path).write(report())
    assert contents(tmp_path) == report()


def test_a_disk_that_fills_on_the_second_file_damages_nothing(tmp_path, monkeypatch):
    OutputFolder(tmp_path).write(report())
    room = iter([True, False])

    def fsync(_):
        if not next(room):
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(OSError, match="No space"):
        OutputFolder(tmp_path).write(report(command="search"))
    assert contents(tmp_path) == report()


def test_reserving_leaves_nothing_behind(tmp_path):
    OutputFolder(tmp_path / "new" / "folder").reserve()
    assert not list(tmp_path.iterdir())


def test_a_partial_report_stands_aside_for_a_finished_one_and_goes_when_superseded(tmp_path):
    folder = OutputFolder(tmp_path)
    assert folder.for_partial().path == tmp_path
    folder.write(report())
    folder.for_partial().write(report(partial=True))
    assert contents(tmp_path / "partial") == report(partial=True)
    folder.tidy("fingerprint")
    assert contents(tmp_path) == report()
