"""Settings of the whole process, which the command may change and the library must not."""

import gc
import io
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

from platformdirs import user_cache_path

from pbverify.results.folder import require_writable

STDOUT, STDERR = 1, 2
#: New objects between two collections of garbage. At Python's 700, a sixth of the time that ball arithmetic
#: and Matplotlib take goes on searching the libraries' own objects for cycles.
COLLECTION_THRESHOLD = 20_000


def _cache_folder(stack: ExitStack) -> Path:
    try:
        cache = user_cache_path("pbverify")
        require_writable(cache)
    except (OSError, RuntimeError):
        # Without a home to write in, ArviZ 0.23 crashes and Matplotlib complains.
        cache = Path(stack.enter_context(TemporaryDirectory(prefix="pbverify-", ignore_cleanup_errors=True)))
        os.environ["HOME"] = os.environ["XDG_CACHE_HOME"] = str(cache)
    return cache


@contextmanager
def configured() -> Iterator[None]:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # A legacy code page has no δ.
    with ExitStack() as stack:
        stack.callback(gc.set_threshold, *gc.get_threshold())
        gc.set_threshold(COLLECTION_THRESHOLD)
        cache = _cache_folder(stack)
        os.environ["MPLCONFIGDIR"] = os.environ.get("MPLCONFIGDIR") or str(cache / "matplotlib")
        # Keeping compiled code between runs saves seconds on each, but JAX skips small programs unless told.
        os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(cache / "jax"))
        os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
        # JAX compiles again where a run that was killed has left half an entry.
        warnings.filterwarnings("ignore", "Error (reading|writing) persistent compilation cache")
        yield


@contextmanager
def stdout_on_stderr() -> Iterator[None]:
    """Whatever a user's code prints, from Python, C or a child process, must not end up among the results."""
    original = os.dup(STDOUT)
    os.dup2(STDERR, STDOUT)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        os.dup2(original, STDOUT)
        os.close(original)
