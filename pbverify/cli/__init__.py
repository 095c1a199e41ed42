"""The `pbverify` command: arguments in, exit status out."""

import os
import re
import sys
from collections.abc import Sequence

from pbverify.cli.arguments import build_parser
from pbverify.cli.interruption import ctrl_c
from pbverify.errors import InputError, Interrupted

#: The last two are what a shell reports for SIGINT and SIGPIPE.
BAD_INPUT, INTERRUPTED, BROKEN_PIPE = 2, 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    arguments = vars(build_parser().parse_args(argv))
    ctrl_c.defer()
    try:
        from pbverify.cli import process

        with process.configured():
            from pbverify.cli.actions import ACTIONS

            status = ACTIONS[arguments.pop("command")](**arguments)
        sys.stdout.flush()
        return status
    except InputError as error:
        # Messages name Python's arguments, as `loss_range=`.
        message = re.sub(r"`(\w+)=`", lambda name: f"--{name[1].replace('_', '-')}", str(error))
    except MemoryError:
        message = "There is not enough memory. Ask for fewer rows, dimensions or --workers."
    except BrokenPipeError:  # The reader, such as `head`, has closed the pipe.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return BROKEN_PIPE
    except OSError as error:
        cause = str(error.strerror or error) + (f" ({error.filename})" if error.filename else "")
        message = f"{cause}. Finished work is kept: mend the cause, and run the same command again."
    except KeyboardInterrupt as interrupt:
        has_report = isinstance(interrupt, Interrupted)
        remedy = f" {interrupt} Run the same command again to go on." if has_report else ""
        print(f"Interrupted.{remedy}", file=sys.stderr, flush=True)
        # A worker thread may be deep in a claim, and an orderly exit would wait for it.
        os._exit(INTERRUPTED)
    finally:
        ctrl_c.restore_default()
    print(f"pbverify: error: {message}", file=sys.stderr)
    return BAD_INPUT
