import math
from xml.etree import ElementTree

import matplotlib
import matplotlib.figure
import pytest

from pbverify.commands.bounding import Numbers, applicable_bounds, bound_map
from pbverify.report import figures
from pbverify.report.contents import Contents
from pbverify.report.figures import bounds, canvas, expectations
from pbverify.results.run import Run


def drawn(figure):
    axes = matplotlib.figure.Figure().add_subplot()
    figure.draw(axes)
    return axes


def points(axes, verdict):
    (line,) = (line for line in axes.lines if line.get_label() == verdict)
    return line.get_xydata()


@pytest.mark.parametrize(
    ("id", "names"),
    [
        ("lemma_3", ["coverage", "map", "spread"]),
        ("theorem_2", ["agreement", "residuals"]),
        ("theorem_2_printed", ["agreement"]),
        ("gibbs_posterior", ["agreement", "residuals", "ranks-1", "ranks-2", "ranks-3", "ranks-4"]),
        ("lemma_7_appendix_printed", []),
        ("pinsker", []),
    ],
)
def test_figures_are_drawn_where_they_carry_evidence(run, id, names):
    chosen = figures.of_result(run[id])
    assert [figure.name for figure in chosen] == [f"{id}.{name}" for name in names]
    assert all(axes.get_xlabel() and axes.get_ylabel() for axes in map(drawn, chosen))


def test_coverage_shows_the_worst_source_on_the_right_side_of_the_line(make):
    failing = make.bound_case(delta=0.01, failures=2000, failure_interval=(0.09, 0.11), verdict="refuted")
    axes = drawn(bounds.coverage([make.bound_case("digits", delta=0.01), failing]))
    ((promised, observed),) = points(axes, "refuted")
    assert (promised, observed) == pytest.approx(bounds._height([math.log(0.01), math.log(0.1)]))
    assert observed < promised
    assert {tick.get_text(): tick.get_position()[0] for tick in axes.get_xticklabels()}["0.99"] == promised


def test_the_map_has_the_least_slack_of_each_cell_and_marks_failures(make):
    cases = [
        make.bound_case("digits", 10, slack=5),
        make.bound_case("sphere:n=2", 10, slack=3),
        make.bound_case("digits", 100, slack=0.9, verdict="refuted"),
    ]
    axes = drawn(bounds.coverage_map(cases))
    assert axes.get_title() == "least slack over 2 sources"
    cells = {text.get_position(): text.get_text() for text in axes.texts}
    assert cells == {(0, 0): "3", (1, 0): "✗ 0.9"}


def test_the_top_of_a_report_shows_the_featured_claims_or_else_the_printed_ones(run):
    def titles(results):
        return [getattr(f.title, "label", f.title) for f in figures.of_run(Contents(Run(results=results)))]

    assert titles(run.results)[:3] == ["Theorem 2", "Lemma 3", "Lemma 7"]
    marked = [result.model_copy(update={"featured": result.id == "theorem_2"}) for result in run]
    assert titles(marked) == ["Theorem 2, corrected", "Slack"]


def test_each_family_has_a_row_that_hides_no_disagreement(run):
    first, second, third = run["theorem_2"].cases[:3]
    cases = [
        first.model_copy(update={"point": {"family": "gaussian"}}),
        second.model_copy(update={"origin": "named"}),
        third.model_copy(update={"verdict": "refuted"}),
    ]
    axes = drawn(expectations.by_family(cases))
    assert [label.get_text() for label in axes.get_yticklabels()] == ["gaussian", "student_t"]
    assert list(axes.lines[-1].get_xdata()) == [first.expected, third.expected]


def test_the_map_of_bounds_shows_what_the_command_puts_first():
    run = Run.model_validate_json(Run(bound_map=tuple(bound_map())).to_json())
    axes = drawn(*figures.of_bound_map(run))
    assert len(axes.texts) == len(run.bound_map)
    column = [label.get_text() for label in axes.get_xticklabels()].index("0.001")
    row = [label.get_text() for label in axes.get_yticklabels()].index("0.03")
    (limits, _) = applicable_bounds(Numbers(10_000, 0.03, kl=10), 0.05).values()
    (written,) = (t.get_text() for t in axes.texts if tuple(map(round, t.get_position())) == (column, row))
    assert limits[0].bound <= float(written) < limits[0].bound + 1e-4
    assert [column, row] in points(axes, limits[0].name).round().tolist()


def test_coverage_is_not_drawn_where_it_would_hide_the_failure(run):
    assert bounds.coverage([*run["lemma_3"].cases, *run["lemma_7_appendix_printed"].cases]) is None


def test_searched_cases_do_not_scatter_the_map(run, make):
    searched = [make.bound_case(m=m, delta=1 / m, origin="search") for m in range(11, 30)]
    assert len(drawn(bounds.coverage_map([*run["lemma_3"].cases, *searched])).texts) == 16


def test_a_residual_is_one_at_the_end_of_a_lopsided_interval(run):
    case = run["theorem_2"].cases[0].model_copy(update={"estimate": 1, "interval": (0.5, 3)})
    cases = [case.model_copy(update={"expected": expected}) for expected in (0.5, 1, 3)]
    assert drawn(expectations.residuals(cases)).lines[-1].get_ydata().tolist() == [1, 0, -1]


def test_the_chains_that_mixed_worst_come_first(run):
    cases = run["gibbs_posterior"].cases
    stuck = cases[0].model_copy(update={"rhat": 1.8})
    assert "R-hat 1.800" in expectations.rank_plots([*cases, stuck])[0].caption


@pytest.mark.parametrize("x", [math.inf, -math.inf, math.nan, 0.0, -2.0, 1e308, 1e-320])
def test_any_number_can_be_drawn_or_left_out(make, x):
    tails = make.bound("tails", ["digits"])
    odd = make.bound_case(m=10, slack=None).model_copy(update={"slack": x, "ratio_quantiles": (x,) * 7})
    means = make.expectation("means", 3)
    wild = means.cases[0].model_copy(update={"expected": x, "estimate": x, "interval": (x, x)})
    run = Run(
        results=[
            tails.model_copy(update={"cases": (odd, *tails.cases[4:]), "slack": x}),
            means.model_copy(update={"cases": (wild, *means.cases)}),
            tails,
        ]
    )
    for figure in [
        *figures.of_run(Contents(Run(results=[*run, *run]))),
        *figures.of_result(run[0]),
        *figures.of_result(run[1]),
    ]:
        assert b"nan" not in canvas.save(figure, "svg")


def test_a_name_stays_text_in_any_script(make):
    name = "=<script> $a_%$ 数据"
    svg = ElementTree.fromstring(canvas.save(bounds.spread([make.bound_case(name)]), "svg"))
    assert name in svg.itertext()


def test_the_users_matplotlib_settings_change_nothing_and_are_kept(run):
    figure = figures.of_result(run["theorem_2"])[0]
    expected = canvas.save(figure, "svg")
    with matplotlib.rc_context({"font.size": 30, "text.usetex": True}):
        assert canvas.save(figure, "svg") == expected
        assert matplotlib.rcParams["font.size"] == 30
