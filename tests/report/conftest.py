import shutil

import pytest

from fairstakes.report.page import render

# Chromium's own errands would otherwise reach for the network.
QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs a browser: put `chromium` on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", *QUIET])


@pytest.fixture(scope="module")
def tab(browser):
    """One tab serves every test, since opening one takes longer than most of them."""
    page = browser.new_page()
    page.faults = []
    page.on("request", lambda request: request.is_navigation_request() or page.faults.append(request.url))
    page.on("console", lambda message: page.faults.append(message.text))
    page.on("pageerror", lambda error: page.faults.append(error.message))
    return page


@pytest.fixture
def visit(tab, tmp_path):
    """Open a document's page. Any other request, or any console message, fails the test."""

    def opened(document, *, width=1280, unfolded=False, theme="light"):
        report = tmp_path / "report.html"
        report.write_text(render(document), encoding="utf-8")
        tab.set_viewport_size({"width": width, "height": 800})
        tab.emulate_media(color_scheme=theme)
        tab.goto(report.as_uri())
        if unfolded:
            tab.get_by_role("button", name="Open all the details").click()
        return tab

    tab.faults.clear()
    yield opened
    assert not tab.faults
