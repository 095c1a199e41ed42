"""The README and the manual: their examples run, their links resolve, and their references are complete."""

import json
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

import pbverify as pv
from pbverify.results import cases, certificate, verdicts

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))
RECORDS = (
    pv.Run,
    verdicts.Result,
    verdicts.Witness,
    verdicts.Erratum,
    verdicts.Proof,
    cases.PointCase,
    cases.BoundCase,
    cases.ExpectationCase,
    certificate.Certificate,
    certificate.Charge,
    certificate.DataReference,
    certificate.Model,
)
SECONDS_FOR_A_PAGE = 600


def tokens(page):
    text = page.read_text(encoding="utf-8")
    if page.suffix == ".ipynb":
        cells = json.loads(text)["cells"]
        text = "\n\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "markdown")
    return MarkdownIt().enable("table").parse(text)


def inline_tokens(page):
    return [child for token in tokens(page) for child in token.children or ()]


def script(page):
    """The page's Python blocks, each at its own line number, so that a traceback points into the page."""
    source = ""
    for block in tokens(page):
        if block.type == "fence" and block.info == "python":
            source += "\n" * (block.map[0] + 1 - source.count("\n")) + block.content
    return source


def anchors(page):
    parsed = tokens(page)
    headings = (parsed[i + 1].content for i, token in enumerate(parsed) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(link, page):
    target = page.parent / unquote(link.path) if link.path else page
    if not target.exists():
        return False
    return not link.fragment or target.suffix != ".md" or unquote(link.fragment) in anchors(target)


def names_in_code(page):
    return {token.content.partition("(")[0] for token in inline_tokens(page) if token.type == "code_inline"}


def file_name(page):
    return page.name


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if script(page)], ids=file_name)
def test_examples_run(page, tmp_path):
    program, folder = tmp_path / f"{page.stem}_examples.py", tmp_path / "empty"
    program.write_text(script(page), encoding="utf-8")
    folder.mkdir()
    finished = subprocess.run(
        [sys.executable, "-X", "utf8", "-W", "error::RuntimeWarning", program],
        cwd=folder,
        capture_output=True,
        encoding="utf-8",
        timeout=SECONDS_FOR_A_PAGE,
    )
    assert finished.returncode == 0, finished.stderr


@pytest.mark.parametrize("page", PAGES + NOTEBOOKS, ids=file_name)
def test_relative_links_resolve(page):
    addresses = (token.attrs.get("href") or token.attrs.get("src") for token in inline_tokens(page))
    links = [urlsplit(address) for address in addresses if address]
    assert [link.geturl() for link in links if not link.scheme and not resolves(link, page)] == []


def test_the_api_page_has_every_public_name():
    assert set(pv.__all__) - names_in_code(DOCS / "api.md") == set()


def test_the_results_page_has_every_field():
    fields = {field.alias or name for record in RECORDS for name, field in record.model_fields.items()}
    assert fields - names_in_code(DOCS / "results.md") == set()
