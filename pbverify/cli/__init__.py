"""The `pbverify` command: arguments in, exit status out."""

import contextlib
import os
import sys
from collections.abc import Sequence

from pbverify.cli.arguments import build_parser
from pbverify.errors import InputError, Interrupted

BAD_INPUT, INTERRUPTED = 2, 130


def main(argv: Sequence[str] | None = None) -> int:
    arguments = vars(build_parser().parse_args(argv))
    try:
        from pbverify.cli import actions

        actions.prepare_process()
        return getattr(actions, f"run_{arguments.pop('command')}")(**arguments)
    except InputError as error:
        message = str(error)
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        where = f" ({error.filename})" if error.filename else ""
        message = (
            f"{error.strerror}{where}. Finished work is kept: mend the cause, and run the same command again."
        )
    except KeyboardInterrupt as interrupt:
        report = (
            f" {interrupt} Run the same command again to resume."
            if isinstance(interrupt, Interrupted)
            else ""
        )
        print(f"Interrupted.{report}", file=sys.stderr)
        with contextlib.suppress(OSError):
            sys.stdout.flush()
        os._exit(
            INTERRUPTED
        )  # A worker thread may be deep in a claim, and an orderly exit would wait for it.
    print(f"pbverify: error: {message}", file=sys.stderr)
    return BAD_INPUT
