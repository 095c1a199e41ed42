"""Claims of one name in different files. A report finds its links, corrections and file names by id."""

from collections import Counter
from pathlib import Path

from pbverify.results.run import Run
from pbverify.results.verdicts import Result


def with_distinct_ids(run: Run) -> Run:
    """The run, with ``file.py::id`` for each of a user's claims whose id is not its alone."""
    repeats = Counter(result.id for result in run)
    namesakes = {(result.file, result.id) for result in run if result.file and repeats[result.id] > 1}
    if not namesakes:
        return run
    files = Counter(Path(file).name for file in {file for file, _ in namesakes})

    def distinct(file: str | None, name: str) -> str:
        if file is None or (file, name) not in namesakes:
            return name
        return f"{Path(file).name if files[Path(file).name] == 1 else file}::{name}"

    def renamed(result: Result) -> Result:
        corrects = tuple(distinct(result.file, name) for name in result.corrects)
        return result.model_copy(update={"id": distinct(result.file, result.id), "corrects": corrects})

    return run.model_copy(update={"results": tuple(map(renamed, run))})


def own_id(result: Result) -> str:
    """The id that `results.json` has for it."""
    return result.id.rpartition("::")[2]
