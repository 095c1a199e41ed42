"""Synthetic runs that look like real ones, so that these tests need no engine."""

import itertools
import math
from types import SimpleNamespace

import numpy as np
import pytest

from pbverify.results.cases import SPREAD_LEVELS, BoundCase, ExpectationCase, PointCase
from pbverify.results.certificate import Certificate, Charge, DataReference
from pbverify.results.run import Run
from pbverify.results.verdicts import Erratum, Proof, Result, Witness

SOURCES = ("two-point:p=0.5", "two-point:p=0.147", "sphere:n=10", "student-t:n=5", "breast-cancer", "digits")
#: Text that means something to HTML, Markdown, LaTeX, a spreadsheet, Matplotlib or rich.
AWKWARD = "=1+1 <script>alert(1)</script> 5% a_b_c $x [bold]b[/red] | *s* & #"


def bound_case(source="sphere:n=10", m=100, delta=0.05, slack=3.3, **changes):
    log_delta = changes.pop("log_delta", None) or math.log(delta)
    fields = {
        "point": {"source": {"name": source}, "m": m, "delta": delta},
        "verdict": "holds",
        "origin": "grid",
        "n": 10,
        "method": "sampled",
        "trials": 20000,
        "failures": 0,
        "failure_interval": (0.0, 0.000964),
        "ratio_quantiles": tuple(level**0.6 / slack for level in SPREAD_LEVELS) if slack else (),
    }
    if source.startswith("two-point"):
        log_failure = 4 * log_delta if m > 10 else -math.inf
        fields |= {"method": "exact", "trials": 0, "failures": 0, "terms": m + 1, "log_failure": log_failure}
        fields |= {"failure_interval": (math.exp(log_failure),) * 2}
    return BoundCase(source=source, m=m, delta=delta, log_delta=log_delta, slack=slack, **fields | changes)


def bound(id, sources=SOURCES, least=2.22, **changes):
    grid = itertools.product(enumerate(sources), (10, 100, 1000, 10000), (0.2, 0.1, 0.05, 0.01))
    cases = [
        bound_case(source, m, delta, least * (1 + 0.3 * i) * (m / 10) ** 0.02 * (delta / 0.01) ** 0.1)
        for (i, source), m, delta in grid
    ]
    worst = min(cases, key=lambda case: case.slack)
    fields = {
        "kind": "bound",
        "verdict": "holds",
        "reason": "The failure probability is at most δ on every case.",
        "statement": "With probability at least $1 - \\delta$ over $m$ rows,\n"
        r"$$\|v_s - v_d\| \le \frac{K}{\sqrt{m}} \left(2 + \sqrt{2 \ln \frac{1}{\delta}}\right).$$"
        "\n\nHere $v_s$ is `sample.centre`.",
        "cite": "Alain, Lemma 3",
        "section": "Concentration",
        "guarantee": "finite-sample",
        "cases": cases,
        "worst": worst,
        "slack": worst.slack,
        "command": f"pbverify check {id} --seed 0",
    }
    return Result(id=id, **fields | changes)


def expectation(id, points=12, error=0.0, chains=0, **changes):
    rng = np.random.default_rng(0)
    posterior = {"family": "student_t", "shape": 5.0, "loc": [1.0, 0.0], "scatter": [[2.0, 0.5], [0.5, 1.0]]}
    cases = []
    for mean in np.linspace(-0.9, 0.95, points):
        estimate = mean + 0.002 * rng.normal()
        mcmc = {
            "rhat": 1 + 0.01 * rng.random(),
            "divergences": 0,
            "ranks": rng.poisson(50, (chains, 20)).tolist(),
        }
        cases.append(
            ExpectationCase(
                point={"posterior": posterior, "x": [mean, 1.0]},
                verdict="refuted" if abs(mean * error) > 0.02 else "holds",
                draws=200_000,
                expected=mean * (1 + error),
                estimate=estimate,
                interval=(estimate - 0.011, estimate + 0.011),
                resolution=0.012,
                ess=198_000,
                mcse=0.002,
                **(mcmc if chains else {}),
            )
        )
    fields = {
        "kind": "expectation",
        "verdict": "holds",
        "statement": r"$\mathbb{E}\,\operatorname{sgn}(w'x)"
        r" = 2\Phi\left(\frac{\mu'x}{\sqrt{x'\Sigma x}}\right) - 1$.",
        "cite": "Alain, Theorem 2",
        "section": "Elliptical posteriors",
        "guarantee": "asymptotic" if chains else "finite-sample",
        "cases": cases,
        "resolution": 0.012,
        "command": f"pbverify check {id} --seed 0",
    }
    if error:
        summary = "At x = (0.95, 1) the closed form is too large."
        fields |= {"verdict": "refuted", "expect": "refuted", "witness": witness(cases[-1], summary)}
    return Result(id=id, **fields | changes)


def witness(case, summary="", **changes):
    return Witness(point=case.point, summary=summary, case=case, **changes)


def inequality(id, lhs=0.32, rhs=0.510826, **changes):
    verdict = "holds" if lhs <= rhs else "refuted"
    case = PointCase(
        point={"q": 0.5, "p": 0.1}, verdict=verdict, lhs=lhs, rhs=rhs, tolerance=1e-12, slack=rhs / lhs
    )
    fields = {
        "kind": "inequality",
        "verdict": verdict,
        "expect": verdict,
        "statement": r"$2(q-p)^2 \le \mathrm{kl}(q \| p)$ for all $q, p \in [0, 1]$.",
        "section": "PAC-Bayes bounds",
        "cases": [case],
        "evaluations": 12000,
        "command": f"pbverify check {id} --seed 0",
    }
    if verdict == "holds":
        fields |= {"worst": case, "slack": case.slack, "typical_slack": 2 * case.slack}
    else:
        fields |= {
            "witness": witness(case, f"At q = 0.5, p = 0.1 the left side is {lhs} and the right {rhs}.")
        }
    return Result(id=id, **fields | changes)


def broken_bound(id, case, **changes):
    refuted = {
        "verdict": "refuted",
        "expect": "refuted",
        "worst": None,
        "slack": None,
        "cases": [case],
        "reason": "",
    }
    return bound(
        id, witness=witness(case, f"On {case.source} the bound fails too often."), **refuted | changes
    )


def certificate(method="learnt_prior", gibbs_bound=0.11231, **changes):
    fields = {
        "delta": 0.05,
        "rows": 569,
        "classifier_bound": 0.07001,
        "description": "a Gaussian prior learnt on half of the rows",
        "gibbs_inequality": "Langford–Seeger",
        "classifier_inequality": "the binomial tail on the held-out rows",
        "prior_rows": 284,
        "bound_rows": 285,
        "empirical_gibbs_risk": 0.041,
        "empirical_classifier_risk": 0.028,
        "kl_terms": {"mean": 1.25, "covariance": 0.5},
        "ledger": [
            Charge(purpose="Gibbs bound, over a grid of prior scales", delta=0.025, statements=12),
            Charge(purpose="held-out bound", delta=0.025),
        ],
        "choices": {"prior scale": 4.0},
        "classes": ["benign", "malignant"],
        "data": DataReference(path="cancer.csv", label="diagnosis", drop=["id"]),
        "notes": ["Read as UTF-8 text, with ';' between fields and decimal commas."],
    }
    return Certificate(method=method, gibbs_bound=gibbs_bound, **fields | changes)


def results():
    slip = Erratum(kind="slip of the pen", note=r"The cross term is $4(m-1)/m^2$.")
    underflow = {"log_delta": -1400.0, "log_failure": -1396.74, "verdict": "refuted"}
    shrunk = {"failures": 1530, "failure_interval": (0.0671, 0.0869), "verdict": "refuted"}
    return [
        expectation("theorem_2", corrects=["theorem_2_printed"], paper="M. Alain, A thesis"),
        expectation(
            "theorem_2_printed",
            error=0.2,
            erratum=Erratum(kind="false statement", note=r"Take $\Phi$ from the marginal generator $g_1$."),
        ),
        bound(
            "lemma_3",
            steps=[inequality("mcdiarmid"), inequality("jensen", 1, 4)],
            proof=Proof(verdict="holds", loosest_step="jensen"),
        ),
        bound(
            "lemma_7",
            SOURCES[:3],
            4.47,
            cite="Alain, Lemma 7",
            steps=[
                inequality("triangle"),
                inequality("cross_term", 1, 0.5, erratum=slip, cite="Alain, appendix, (A.3)"),
                inequality("symmetrisation", 2, 1.5),
            ],
            proof=Proof(verdict="refuted", first_break="cross_term"),
        ),
        broken_bound(
            "lemma_7_appendix_printed",
            bound_case("two-point:p=0.25", 8000, 0.0, None, **underflow),
            cite="Alain, appendix",
        ),
        inequality("pinsker", corrects=["pinsker_printed"], nans=2),
        inequality(
            "pinsker_printed",
            0.510826,
            0.32,
            statement=r"$\mathrm{kl}(q \| p) \le 2(q-p)^2$.",
            cite="Alain, section 3.1",
            erratum=Erratum(kind="slip of the pen", note="The sign is reversed; its later use is right."),
        ),
        broken_bound(
            "control_shrunk_radius",
            bound_case(slack=0.93, **shrunk),
            section="Controls",
            cite=None,
        ),
        expectation("gibbs_posterior", 4, chains=4, section="Guedj's note", cite="Guedj, section 2"),
    ]


@pytest.fixture(scope="session")
def make():
    """The builders above, for tests that need a particular record."""
    builders = (bound, bound_case, broken_bound, certificate, expectation, inequality, witness)
    return SimpleNamespace(**{builder.__name__: builder for builder in builders})


@pytest.fixture(scope="session")
def run():
    return Run(results=results(), settings={"seed": 0, "effort": "quick"}, versions={"pbverify": "0.1.0"})


@pytest.fixture(scope="session")
def awkward():
    return AWKWARD


@pytest.fixture(scope="session")
def awkward_run():
    """`AWKWARD` wherever a user can put text."""
    text = dict.fromkeys(("statement", "cite", "section", "file", "reason", "command", "paper"), AWKWARD)
    erratum = Erratum(kind=AWKWARD, note=AWKWARD)
    case = bound_case(AWKWARD, verdict="refuted", point={AWKWARD: AWKWARD})
    step = inequality(AWKWARD, 2, 1, erratum=erratum, **text)
    return Run(
        partial=True,
        pending=[AWKWARD],
        settings={AWKWARD: AWKWARD},
        certificates=[
            certificate(AWKWARD, kl_terms={AWKWARD: 1.0}, data=DataReference(label=AWKWARD), notes=[AWKWARD]),
            certificate(ledger=[Charge(purpose=AWKWARD, delta=0.05)]),
        ],
        results=[
            bound(AWKWARD, ["=<script>$a_%$", AWKWARD], steps=[step], **text),
            broken_bound(f"{AWKWARD}2", case, erratum=erratum, symbols={AWKWARD: AWKWARD}, **text),
            Result(id="broken.py", kind=None, verdict="error", **text),
        ],
    )
