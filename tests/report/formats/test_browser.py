"""The page as a reader meets it, in headless Chromium."""

import shutil

import pytest

from pbverify.report.formats.html import render_html

sync_api = pytest.importorskip("playwright.sync_api")
CHROMIUM = shutil.which("chromium")
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="needs chromium")]

OPEN_ALL = "document.querySelectorAll('details').forEach(part => part.open = true)"


@pytest.fixture(scope="module")
def browser():
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture(scope="module", params=["run", "awkward_run"])
def url(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "index.html"
    path.write_text(render_html(request.getfixturevalue(request.param)), encoding="utf-8")
    return path.as_uri()


@pytest.fixture
def page(browser):
    with browser.new_page(viewport={"width": 1280, "height": 800}, offline=True) as page:
        yield page


def test_the_page_loads_alone_and_in_silence(page, url):
    requests, complaints = [], []
    page.on("request", lambda request: requests.append(request.url))
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda complaint: complaints.append(complaint))
    page.goto(url)
    assert requests == [url]
    assert complaints == []


def test_the_first_screen_answers_three_questions(page, url):
    page.goto(url)
    for question in ("What is false", "What holds", "How sure we are"):
        sync_api.expect(page.get_by_role("heading", name=question)).to_be_in_viewport()


def test_a_link_leads_to_its_claim(page, url):
    page.goto(url)
    link = page.locator(".finding.holds a").first
    link.click()
    title = page.locator(":target > h3")
    sync_api.expect(title).to_be_in_viewport()
    assert link.inner_text() in title.inner_text()


def test_a_phone_does_not_scroll_sideways(page, url):
    page.set_viewport_size({"width": 375, "height": 667})
    page.goto(url)
    page.evaluate(OPEN_ALL)
    assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_no_label_is_cut_off_by_the_edge_of_its_figure(page, url):
    page.goto(url)
    overhanging = """labels => labels.filter(label => {
        const inner = label.getBoundingClientRect(), outer = label.ownerSVGElement.getBoundingClientRect();
        return inner.left < outer.left || inner.right > outer.right || inner.bottom > outer.bottom;
    }).map(label => label.textContent)"""
    assert page.locator("svg text").count() > 0
    assert page.locator("svg text").evaluate_all(overhanging) == []


def test_print_unfolds_what_is_collapsed(page, url):
    page.goto(url)
    visible = "tables => [...new Set(tables.map(table => table.checkVisibility()))]"
    assert page.locator("details table").evaluate_all(visible) == [False]
    page.emulate_media(media="print")
    assert page.locator("details table").evaluate_all(visible) == [True]
