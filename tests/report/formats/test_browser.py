"""The page as a reader meets it, in headless Chromium and Firefox."""

import shutil
import socket

import pytest

from pbverify.catalogue import catalogue
from pbverify.report.formats.html import render_html
from pbverify.results.run import Run
from pbverify.results.verdicts import Result

sync_api = pytest.importorskip("playwright.sync_api")
expect = sync_api.expect
CHROMIUM, FIREFOX = shutil.which("chromium"), shutil.which("firefox-esr") or shutil.which("firefox")
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="needs chromium")]

PHONE = 390
#: With everything unfolded: whatever sticks out of the screen or of its paragraph, or scrolls sideways.
OVERFLOWING = """(() => {
    document.querySelectorAll("details").forEach(fold => fold.open = true);
    const found = [], width = document.documentElement.clientWidth;
    for (const each of document.querySelectorAll("nav, main :not(math *, svg *, option)")) {
        const box = each.getBoundingClientRect();
        const frame = each.parentElement.closest("p, dd, td, section")?.getBoundingClientRect();
        const isOutside = box.left < (frame?.left ?? 0) - 1 || box.right > (frame?.right ?? width) + 1;
        const isClipped = each.tagName != "svg" && getComputedStyle(each).overflowX != "visible"
            && each.scrollWidth > each.clientWidth + 1;
        if (box.width && (isOutside || isClipped)) found.push(each.tagName + " " + each.textContent.slice(0, 60));
    }
    return document.documentElement.scrollWidth > width ? ["the page", ...found] : found;
})()"""
LONG = " + ".join(f"W_{{{i}}} M^2" for i in range(14))
WIDE_FORMULAS = (
    rf"$$x \le \frac{{{LONG}}}{{2}}$$ and $\sqrt{{{LONG}}}$ and $\exp\left({LONG}\right)^2$, and"
    rf"$$\begin{{aligned}} a &= {LONG} \\ &= b \end{{aligned}}$$ $\text{{{'many words ' * 12}}}$"
)


def stated(claim):
    """A claim's text without its evidence, which would take the engine."""
    fields = {
        name: getattr(claim, name) for name in ("id", "kind", "cite", "statement", "erratum", "corrects")
    }
    return Result(verdict=claim.expect, expect=claim.expect, steps=map(stated, claim.proof), **fields)


@pytest.fixture(scope="module")
def urls(run, awkward_run, make, tmp_path_factory):
    formulas = Run(results=[*map(stated, catalogue()), make.inequality("wide", statement=WIDE_FORMULAS)])
    folder = tmp_path_factory.mktemp("report")
    for name, each in {"run": run, "awkward": awkward_run, "formulas": formulas}.items():
        (folder / f"{name}.html").write_text(render_html(each), encoding="utf-8")
    return {path.stem: path.as_uri() for path in folder.iterdir()}


@pytest.fixture(scope="module")
def browser():
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture(scope="module")
def page(browser):
    with browser.new_page(offline=True) as page:
        yield page


@pytest.fixture
def visit(page, urls):
    def visit(name="run", width=1280, media="screen"):
        page.goto("about:blank")
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(media=media)
        page.goto(urls[name])
        return page

    return visit


@pytest.mark.parametrize("name", ["run", "awkward"])
def test_the_page_loads_alone_and_in_silence(browser, urls, name):
    requests, complaints = [], []
    with browser.new_page(offline=True) as page:
        page.on("request", lambda request: requests.append(request.url))
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda complaint: complaints.append(complaint))
        page.goto(urls[name])
        expect(page.locator("html")).to_have_class("scripted")
    assert requests == [urls[name]]
    assert complaints == []


def test_links_open_folds_and_the_current_part_is_marked(visit):
    page = visit()
    expect(page.locator('[id="lemma_7.cross_term"]')).to_be_hidden()
    page.get_by_role("row", name="Lemma 7").get_by_role("link", name="step 2").click()
    expect(page.locator(":target")).to_be_in_viewport()
    expect(page.locator("nav [aria-current]")).to_have_text("Alain")
    page.locator(":target").get_by_role("link").click()
    expect(page.locator(":target .witness")).to_be_in_viewport()
    expect(page.locator("nav [aria-current]")).to_have_text("Errata")
    page.locator(":target").get_by_role("link", name="cross_term").click()
    expect(page.locator('[id="lemma_7.cross_term"]')).to_be_in_viewport()


def test_a_reader_filters_by_name_and_by_verdict(visit):
    page = visit()
    rows = page.locator(".statements tr[data-name]:visible .name")
    page.get_by_label("Filter by verdict").select_option("refuted")
    expect(rows).to_have_text(["Theorem 2", "Appendix", "Section 3.1"])
    page.get_by_label("Filter by verdict").select_option("proof breaks")
    expect(rows).to_have_text(["Lemma 7"])
    page.get_by_label("Filter by verdict").select_option("")
    page.get_by_label("Filter by name").fill("lemma 3")
    expect(rows).to_have_text(["Lemma 3"])
    expect(page.locator(".statement:visible")).to_have_count(1)
    expect(page.locator("output")).to_have_text("1 of 7 match")
    page.locator("header").get_by_role("link", name="Theorem 2").click()
    expect(page.locator("#theorem_2_printed")).to_be_in_viewport()


def test_without_scripts_a_link_still_shows_its_statement(browser, urls):
    with browser.new_page(java_script_enabled=False, offline=True) as page:
        page.goto(urls["run"])
        expect(page.locator("form")).to_be_hidden()
        page.locator("header").get_by_role("link", name="Theorem 2").click()
        expect(page.locator("#theorem_2_printed .why")).to_be_in_viewport()


def test_a_long_table_keeps_its_headings_in_view(visit):
    page = visit()
    page.get_by_role("button", name="Unfold all").click()
    table = page.locator("#lemma_3 .bound-cases")
    table.locator("tr").nth(70).scroll_into_view_if_needed()
    expect(table.locator("td").first).not_to_be_in_viewport()
    heading, nav = table.locator("th").first.bounding_box(), page.locator("nav").bounding_box()
    assert heading["y"] == pytest.approx(nav["height"], abs=1)


@pytest.mark.parametrize(
    ("name", "width", "media"),
    [
        *((name, PHONE, "screen") for name in ("run", "awkward", "formulas")),
        *(("run", width, "screen") for width in (780, 1024)),
        ("run", 673, "print"),  # A4, less its margins.
    ],
)
def test_nothing_overflows(visit, name, width, media):
    assert visit(name, width, media).evaluate(OVERFLOWING) == []


def test_on_a_phone_each_cell_is_labelled_with_its_column(visit, awkward):
    page = visit("awkward", PHONE)
    labels = "cells => cells.map(cell => getComputedStyle(cell, '::before').content)"
    cells = page.locator(".kl-terms tbody tr").first.locator("td")
    assert cells.evaluate_all(labels) == [
        f'"{title} "' for title in ("Method", awkward, "Mean", "Covariance")
    ]


@pytest.mark.skipif(not FIREFOX, reason="needs firefox")
def test_nothing_overflows_on_a_phone_in_firefox(urls, tmp_path):
    marionette = pytest.importorskip("marionette_driver.marionette")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    offline = {"network.dns.disabled": True}  # So that the browser calls nobody while it starts.
    firefox = marionette.Marionette(
        bin=FIREFOX, headless=True, port=port, workspace=str(tmp_path), gecko_log=str(tmp_path), prefs=offline
    )
    try:
        firefox.start_session()
        for url in urls.values():
            # Its window cannot be as narrow as a phone.
            frame = tmp_path / "frame.html"
            frame.write_text(f'<iframe src="{url}" width="{PHONE}" height="700"></iframe>', encoding="utf-8")
            firefox.navigate(frame.as_uri())
            firefox.switch_to_frame(0)
            assert firefox.execute_script("return [innerWidth, !!document.querySelector('h1')]") == [
                PHONE,
                True,
            ]
            assert firefox.execute_script(f"return {OVERFLOWING}") == []
    finally:
        firefox.cleanup()


@pytest.mark.parametrize("name", ["run", "awkward"])
def test_no_label_is_cut_off_by_the_edge_of_its_figure(visit, name):
    page = visit(name)
    page.locator("details").evaluate_all("folds => folds.forEach(fold => fold.open = true)")
    overhanging = """labels => labels.filter(label => {
        const inner = label.getBoundingClientRect(), outer = label.ownerSVGElement.getBoundingClientRect();
        return inner.left < outer.left || inner.right > outer.right || inner.bottom > outer.bottom;
    }).map(label => label.textContent)"""
    assert page.locator("svg text").count() > 0
    assert page.locator("svg text").evaluate_all(overhanging) == []


def test_print_unfolds_what_is_collapsed(visit):
    page = visit()
    visible = "tables => [...new Set(tables.map(table => table.checkVisibility()))]"
    assert page.locator("details table").evaluate_all(visible) == [False]
    page.emulate_media(media="print")
    assert page.locator("details table").evaluate_all(visible) == [True]
