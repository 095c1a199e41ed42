"""The commands and their options. Nothing heavy is imported here, so that `--help` is instant."""

import re
from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, BooleanOptionalAction
from collections.abc import Callable
from typing import Any, TypeVar

import pbverify

T = TypeVar("T")

DEFAULT_OUT = "pbverify-report"
TARGET_HELP = "a claim's id, a .py file of claims, or FILE.py::ID"
EXIT_STATUS = (
    "Exit status: 0 every verdict as expected; 1 an unexpected verdict; 2 bad usage or input; "
    "3 only inconclusives stand in the way."
)


def real(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not a number") from None


def count(text: str) -> int:
    """An integer, which may be written as 1e6."""
    number = int(text) if text.isdecimal() else real(text)
    if number % 1 != 0:
        raise ArgumentTypeError(f"{text} is not a whole number")
    return int(number)


def _list_of(kind: Callable[[str], T]) -> Callable[[str], list[T]]:
    def numbers(text: str) -> list[T]:
        return [kind(item) for item in text.split(",")]

    return numbers


def _output_options(parser: ArgumentParser, *, out: str | None = DEFAULT_OUT) -> None:
    meaning = f"where results.json and index.html go (default: {f'{out}/' if out else 'nowhere'})"
    parser.add_argument("--out", default=out, metavar="DIR", help=meaning)
    _json_option(parser)


def _json_option(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print results.json, and nothing else, on stdout")


def _effort_option(parser: ArgumentParser) -> None:
    efforts = ("quick", "standard", "deep")
    parser.add_argument("--effort", choices=efforts, help="the budget (default: standard)")


def _run_options(parser: ArgumentParser, *, out: str | None = DEFAULT_OUT) -> None:
    _output_options(parser, out=out)
    parser.add_argument("--seed", type=int, help="the seed of all randomness (default: 0)")
    _effort_option(parser)
    parser.add_argument("--workers", type=int, metavar="N", help="processes (default: one a core)")
    parser.add_argument("--dask", metavar="ADDRESS", help="run on the Dask cluster with this scheduler")


def _reading_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--label", metavar="COLUMN", help="the label's name, or its position from 1 (default: the last)"
    )
    parser.add_argument("--positive", metavar="CLASS", help="the class to set against all the others")
    parser.add_argument(
        "--drop", metavar="COLUMN", action="append", help="leave a column out; may be repeated"
    )


def _bound_options(parser: ArgumentParser) -> None:
    losses = parser.add_mutually_exclusive_group(required=True)
    losses.add_argument("--risk", type=real, help="the mean loss on the rows, in [0, 1]")
    losses.add_argument("--errors", type=count, help="instead, how many rows a fixed classifier gets wrong")
    parser.add_argument("--m", type=count, required=True, help="the number of rows")
    parser.add_argument("--delta", type=real, help="the chance that a bound is wrong (default: 0.05)")
    for option, meaning in {
        "--kl": "the KL from the prior, in nats; leave it out for a predictor chosen without the rows",
        "--c": "Catoni's c, if it was chosen beforehand (default: the best of a grid, paid for)",
        "--variance": "the sample variance of the losses, for the empirical Bernstein bounds",
        "--second-moment": "the mean squared loss, for the unexpected Bernstein bound",
        "--excess": "the mean of max(0, loss - split), for the split-kl bound",
        "--split": "where that bound splits a loss (default: 0.5)",
        "--tandem-risk": "how often two draws from the posterior both err, for the tandem bound",
        "--disagreement": "how often they differ, for the C-bound",
    }.items():
        parser.add_argument(option, type=real, metavar="X", help=meaning)
    parser.add_argument("--json", action="store_true", help="print them as JSON")


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="pbverify", description="Find out whether a PAC-Bayes statement is true.", epilog=EXIT_STATUS
    )
    parser.add_argument("--version", action="version", version=f"pbverify {pbverify.__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, job: str) -> Any:
        # An option that is not given is left to the default of the function behind the command.
        subparser = commands.add_parser(
            name, help=job, description=f"{job[0].upper()}{job[1:]}.", argument_default=SUPPRESS
        )
        # Before Python 3.14, argparse takes -1e3 and -700,-1400 for options.
        subparser._negative_number_matcher = re.compile(r"^-\.?\d")
        return subparser

    check = command("check", "judge claims; by default the whole catalogue")
    check.add_argument("targets", nargs="*", default=[], metavar="TARGET", help=TARGET_HELP)
    _run_options(check)

    coverage = command("coverage", "count how often bounds fail, on a grid that you name")
    coverage.add_argument("targets", nargs="+", metavar="CLAIM", help=TARGET_HELP)
    coverage.add_argument(
        "--source",
        action="append",
        help="sphere:n=10 (the default), two-point:p=0.25, two-class, breast-cancer, digits, a family such as "
        "student_t:n=3, bernoulli:p=0.1, uniform, normal, pareto, chain:stay=0.9, gambler:stop=3, "
        "FILE.py::NAME, or a data file; may be repeated",
    )
    coverage.add_argument(
        "--m", type=_list_of(count), metavar="M,...", help="rows in a sample (default: 100,1000)"
    )
    coverage.add_argument("--delta", type=_list_of(real), metavar="D,...", help="levels (default: 0.05)")
    coverage.add_argument(
        "--log-delta", type=_list_of(real), metavar="L,...", help="levels, as natural logarithms"
    )
    coverage.add_argument(
        "--trials", type=count, metavar="N", help="samples a case (default: 20000, or a small exact sum)"
    )
    coverage.add_argument("--exact", action="store_true", help="sum over all samples instead of drawing some")
    _reading_options(coverage)
    _run_options(coverage)

    proof = command("proof", "check a proof step by step, and name the first step that breaks")
    proof.add_argument("targets", nargs="+", metavar="CLAIM", help=TARGET_HELP)
    _run_options(proof)

    search = command("search", "hunt for the worst case, and say how far a bound could shrink")
    search.add_argument("targets", nargs="+", metavar="TARGET", help=TARGET_HELP)
    search.add_argument("--m", type=count, help="search at this m only")
    search.add_argument("--delta", type=float, help="search at this level only")
    _run_options(search)

    sharpen = command("sharpen", "find the best value of a claim's constant")
    sharpen.add_argument("targets", nargs="+", metavar="TARGET", help=TARGET_HELP)
    _run_options(sharpen)

    certify = command("certify", "fit a model to a data file, and bound its risk")
    certify.add_argument(
        "data", metavar="DATA", help="CSV, TSV, xlsx, Parquet, ARFF or LIBSVM; or a gzip or zip of one"
    )
    _reading_options(certify)
    certify.add_argument(
        "--keep",
        metavar="COLUMN",
        action="append",
        help="use a column although it numbers the rows, follows their order or repeats the label; may be repeated",
    )
    certify.add_argument(
        "--group", metavar="COLUMN", help="the subject of each row, if subjects have several"
    )
    certify.add_argument(
        "--independent",
        action=BooleanOptionalAction,
        help="whether repeated rows are draws of their own, and not copies (default: only in a very discrete table)",
    )
    certify.add_argument(
        "--per-class", action="store_true", help="also bound the error rate within each class"
    )
    certify.add_argument(
        "--loss", metavar="NAME", help="for a quantity: absolute, squared, capped_absolute or capped_squared"
    )
    certify.add_argument(
        "--loss-range",
        type=_list_of(real),
        metavar="LOW,HIGH",
        help="the least and the most that the loss can be",
    )
    certify.add_argument("--delta", type=float, help="the chance that a bound is wrong (default: 0.05)")
    methods = certify.add_mutually_exclusive_group()
    methods.add_argument(
        "--method",
        metavar="NAME",
        help="auto (the default), tuned_prior, pbgd, zero_prior, equation_3_6, theorem_5, theorem_5_relative, "
        "theorem_5_control or learnt_prior",
    )
    methods.add_argument("--compare", action="store_true", help="tabulate all the methods")
    certify.add_argument("--features", metavar="MAP", help="linear, ranks, polynomial or rbf")
    certify.add_argument("--family", help="the posterior's family (default: gaussian)")
    certify.add_argument("--shape", type=float, help="the family's ν or β")
    _run_options(certify)

    replay = command("replay", "recheck the witnesses and certificates in a results file")
    replay.add_argument("saved", metavar="FILE.json")
    replay.add_argument("--data", metavar="DATA", help="a certificate's data file, if it has moved")
    replay.add_argument("--only", action="append", metavar="ID", help="just this witness; may be repeated")
    _run_options(replay, out=None)

    report = command("report", "render a results file, computing nothing")
    report.add_argument("saved", metavar="FILE.json")
    report.add_argument(
        "--format",
        type=_list_of(str),
        dest="formats",
        metavar="F,...",
        help="also export markdown, csv, latex or pdf; or all",
    )
    report.add_argument("--out", metavar="DIR", help="where the files go (default: beside FILE.json)")
    _json_option(report)

    study = command("study", "ask whether a source-dependent prior covariance tightens the bound")
    study.add_argument(
        "--out",
        default="pbverify-study",
        metavar="DIR",
        help="where the study goes (default: pbverify-study/)",
    )
    study.add_argument("--seeds", type=int, help="repetitions of each setting (default: 5)")
    _effort_option(study)

    _bound_options(command("bound", "print the bounds that some numbers allow, tightest first"))

    listing = command("list", "show the claims of the catalogue, or of files")
    listing.add_argument("targets", nargs="*", default=[], metavar="TARGET", help=TARGET_HELP)
    listing.add_argument("--json", action="store_true", help="print them as JSON")
    return parser
