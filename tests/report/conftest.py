import shutil

import pytest
from playwright.sync_api import sync_playwright

from fairstakes.report.page import render
from fairstakes.study.demo import write_demo
from fairstakes.study.study import Study
from tests.report.simulated import simulated

# Chromium's own errands would otherwise reach for the network.
QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs a browser: put `chromium` on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", *QUIET])


@pytest.fixture
def visit(browser, tmp_path):
    """Open a report's file, or a document's page. Any request or console message fails the test."""
    context, faults = browser.new_context(), []

    def opened(report, width=1200):
        if not hasattr(report, "as_uri"):
            html, report = render(report), tmp_path / "report.html"
            report.write_text(html, encoding="utf-8")
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 900})
        page.on("request", lambda request: request.url == report.as_uri() or faults.append(request.url))
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error.message))
        page.goto(report.as_uri())
        page.locator("body[data-drawn]").wait_for()
        return page

    yield opened
    context.close()
    assert not faults


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The folder that the demo writes."""
    folder = tmp_path_factory.mktemp("demo")
    Study.load(write_demo(folder)).run().save(folder)
    return folder


@pytest.fixture(scope="session")
def document():
    return simulated()
