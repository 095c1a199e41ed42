"""Constants whose best values are known."""

import numpy as np
import pytest

import pbverify as pv
from pbverify.cli import main


def known_constants():
    """At the top of the module, the plugin would judge each of these again as a test of its own."""

    @pv.inequality(q=pv.reals(0, 1), p=pv.reals(0, 1), c=pv.constant(0, 10))
    def pinsker(q, p, c):
        return c * (q - p) ** 2, pv.binary_kl(q, p)

    @pv.inequality(p=pv.reals(0, 1), t=pv.reals(-10, 10), c=pv.constant(1, 100))
    def hoeffding_lemma(p, t, c):
        return np.log(1 - p + p * np.exp(t)) - p * t, t * t / c

    @pv.inequality(m=pv.integers(1, 10**4), c=pv.constant(0, 10))
    def maurer(m, c):
        return pv.kl_moment(m), c * np.sqrt(m)

    @pv.on_average(source=pv.loss_sources(1), m=pv.integers(1, 20), c=pv.constant(0, 5))
    def mean_deviation(sample, source, m, c):
        return abs(sample.centre[:, 0] - source.centre[0]), c / np.sqrt(m)

    return [(pinsker, 2), (hoeffding_lemma, 8), (maurer, 2), (mean_deviation, 0.5)]


@pytest.mark.slow
@pytest.mark.parametrize(("claim", "best"), known_constants(), ids=repr)
def test_the_bracket_holds_the_best_constant(claim, best):
    constant = pv.sharpen(claim, effort="quick")[0].constant
    assert constant.holds_at == pytest.approx(best, rel=2e-3)
    assert constant.refuted_at == pytest.approx(constant.holds_at, rel=2.001e-3)
    assert constant.witness.case.verdict == "refuted"


def test_a_claim_that_fails_at_every_value_has_no_best_one():
    @pv.inequality(x=pv.choices(0, 9), c=pv.constant(1, 2))
    def hopeless(x, c):
        return x, c

    (result,) = pv.sharpen(hopeless, effort="quick")
    assert (result.verdict, result.constant.holds_at) == ("refuted", None)


def test_the_command_prints_and_reports_the_bracket(tmp_path, capsys):
    (tmp_path / "claims.py").write_text(
        "import pbverify as pv\n"
        "@pv.inequality(x=pv.choices(1, 3), c=pv.constant(0, 10))\n"
        "def below(x, c):\n    return x, c\n"
    )
    assert main(["sharpen", "claims.py", "--effort", "quick", "--out", "out"]) == 0
    for text in (capsys.readouterr().out, (tmp_path / "out" / "index.html").read_text(encoding="utf-8")):
        assert "It holds at c = 3, and is refuted at c = 2.99" in text


def test_sharpening_needs_a_constant():
    with pytest.raises(pv.InputError, match="no constant"):
        pv.sharpen(pv.inequality(x=pv.choices(0))(lambda x: (x, 1)))


def test_claims_of_one_name_in_two_files_keep_their_own_constants(tmp_path):
    files = [tmp_path / f"{top}.py" for top in (1, 3)]
    for file in files:
        decorator = f"@pv.inequality(x=pv.reals(0, {file.stem}), c=pv.constant(0, 10))"
        file.write_text(f"import pbverify as pv\n{decorator}\ndef largest(x, c):\n    return x, c\n")
    run = pv.sharpen(*files, effort="quick", workers=1)
    assert [result.constant.holds_at for result in run] == pytest.approx([1, 3], rel=0.003)
