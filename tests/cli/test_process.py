"""What only a real process shows: its imports, its home, and its death."""

import signal
from pathlib import Path

import pytest

import pbverify as pv

pytestmark = pytest.mark.slow

SAVED = "pbverify-report/results.json"
#: Sets and a class are what plain pickles of a claim would differ in, from one process to the next.
DYING = """
import multiprocessing, os, resource, signal, time
import pbverify as pv

NAMES = {"centre", "covariance", "atoms", "weights"}

class Radius:
    value = 2

def count_call():
    with open("calls", "a") as calls:
        calls.write(".")
    if os.path.getsize("calls") == int(os.environ.get("FATAL_CALL", 0)):
        command = (multiprocessing.parent_process() or multiprocessing.current_process()).pid
        if os.environ["FATE"] == "full disk":
            return resource.prlimit(command, resource.RLIMIT_FSIZE, (os.path.getsize("calls") + 100,) * 2)
        time.sleep(0.5)
        os.kill(command, getattr(signal, os.environ["FATE"]))
        time.sleep(3600)

@pv.costly(30)
@pv.bound(source=pv.named_source("sphere:n=1"), m=4, delta=0.25)
def gap(sample):
    count_call()
    return sample.centre[:, 0], Radius.value / len(NAMES) * ("atoms" in {"atoms", "weights"})

def listed(k):
    def sides(x):
        count_call()
        return x, k
    sides.__name__ = f"below_{k}"
    return pv.inequality(x=pv.choices(0))(sides)

claims = [listed(k) for k in range(6)]
"""
COVERAGE = f"coverage dying.py --source sphere:n=1 --m 4 --delta 0.25 --trials {4 * 2**15}"


def take_calls():
    count = Path("calls").stat().st_size
    Path("calls").unlink()
    return count


@pytest.mark.parametrize(
    ("command", "fate", "status"),
    [
        ("check dying.py --effort quick", "SIGINT", 130),
        (COVERAGE, "SIGKILL", -signal.SIGKILL),
        (COVERAGE, "full disk", 2),
    ],
)
def test_a_run_that_dies_resumes_in_another_process(pbverify, spawn, command, fate, status):
    Path("dying.py").write_text(DYING)
    unbroken, all_calls = pbverify(f"{command} --json"), take_calls()
    died = spawn(f"{command} --workers 1", FATE=fate, FATAL_CALL=str(all_calls - 1), PYTHONHASHSEED="1")
    assert died.status == status
    assert "Traceback" not in died.err
    assert Path(SAVED).read_text(encoding="utf-8") == unbroken.out.strip()
    if fate == "SIGINT":
        stopped = pv.read_run("pbverify-report/partial/results.json")
        assert (stopped.partial, len(stopped), len(stopped.pending)) == (True, 6, 1)
    take_calls()
    assert spawn(f"{command} --json", PYTHONHASHSEED="2").out == unbroken.out
    assert take_calls() <= all_calls / 2


@pytest.mark.parametrize("reaction", ["raise", "pass", "raise ImportError"])
def test_ctrl_c_while_loading_leaves_a_report_whatever_a_library_makes_of_it(spawn, reaction):
    Path("slow.py").write_text(
        "import signal, time\n"
        f"try:\n    signal.raise_signal(signal.SIGINT)\nexcept KeyboardInterrupt:\n    {reaction}\n"
        "while True:\n    time.sleep(0.1)\n"
    )
    outcome = spawn("check slow.py")
    assert outcome.status == 130
    assert outcome.err.startswith("Interrupted. A partial report is in pbverify-report.")
    assert pv.read_run(SAVED).partial


def test_help_list_and_report_import_no_jax(pbverify, spawn):
    pbverify("coverage lemma_3 --source two-point --m 10")
    for command in ("--help", "list", f"report {SAVED}"):
        outcome = spawn(command, PYTHONPROFILEIMPORTTIME="1")
        imported = {line.split()[-1] for line in outcome.err.splitlines()}
        assert outcome.status == 0
        assert "pbverify.cli.arguments" in imported
        assert not imported & {"jax", "numpyro", "arviz"}


def test_a_run_without_a_usable_home_is_quiet(spawn):
    Path("home").write_text("A file, in which not even root can make a folder.")
    Path("claims.py").write_text(
        "import pbverify as pv\n"
        "@pv.costly(30)\n"
        "@pv.expectation(posterior=pv.posterior('gaussian', [0], [[1]]), k=pv.choices(1, 2, 3), range=(0, 1))\n"
        "def tail(w, k):\n"
        "    return w[:, 0] * k > 0, 0.5\n"
    )
    unset = dict.fromkeys(("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "MPLCONFIGDIR"), "")
    outcome = spawn("check claims.py --effort quick", HOME=str(Path("home").absolute()), **unset)
    assert (outcome.status, outcome.err) == (0, "")
    assert "<svg" in Path("pbverify-report/index.html").read_text(encoding="utf-8")
