import re

import pytest
from markdown_it import MarkdownIt

from pbverify.report.exports import export
from pbverify.results.run import Run


def rendered(files):
    return MarkdownIt("commonmark").enable("table").render(files["report.md"].decode())


def test_markdown_has_its_figures_mathematics_and_anchors(run):
    files = export(run, "markdown")
    html = rendered(files)
    assert set(re.findall('<img src="([^"]*)"', html)) == set(files) - {"report.md"}
    assert set(re.findall('href="#([^"]*)"', html)) <= set(re.findall('<a id="([^"]*)"', html))
    assert r"$\mathrm{kl}(q \Vert  p) \le 2(q-p)^2$" in files["report.md"].decode()
    assert html.count("<td>") > 9 * 4


def test_users_text_stays_text_in_markdown(awkward_run, awkward):
    html = rendered(export(awkward_run, "markdown"))
    text = awkward.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    assert "<script" not in html
    assert f"<p>{text}</p>" in html
    assert f"<code>{text}</code></td>" in html


@pytest.mark.parametrize(
    "statement", ["1. First", "- a", "# a", "> a", "[a](b)", "a <<b>c", "$[a](b)$", r"$\text{<b>}$"]
)
def test_a_statement_makes_no_markdown_of_its_own(make, statement):
    def tags(statement):
        run = Run(results=[make.inequality("mine", statement=statement)])
        return re.findall(r"<\w+", rendered(export(run, "markdown")))

    assert tags(statement) == tags("Plain.")
