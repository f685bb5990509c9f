"""The page, opened in Chromium and in Firefox."""

import shutil

import pytest

import purtree as pt


@pytest.fixture(scope="session")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="package", params=["chromium", "firefox"])
def browser(request, downloads):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        if request.param == "chromium":
            launched = playwright.chromium.launch(
                executable_path=shutil.which("chromium"),
                args=["--disable-background-networking"],
                downloads_path=downloads,
            )
        else:  # over WebDriver BiDi, which an ordinary build speaks
            launched = playwright.firefox.launch(
                channel="moz-firefox",
                executable_path=shutil.which("firefox-esr") or shutil.which("firefox"),
                downloads_path=downloads,
            )
        yield launched
        launched.close()


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a page, and afterwards checks that it raised no error and fetched nothing."""
    page = browser.new_page(timezone_id="Asia/Tokyo", viewport={"width": 1280, "height": 800})
    faults, local = [], (tmp_path.as_uri(), "blob:", "data:")
    page.set_default_timeout(15_000)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: request.url.startswith(local) or faults.append(request.url))

    def open_page(*arguments, **options):
        path = tmp_path / f"tree{len(list(tmp_path.iterdir()))}.html"
        path.write_text(pt.export.to_html(*arguments, **options), encoding="utf-8")
        page.goto(path.as_uri())
        return page

    yield open_page
    page.context.close()
    assert faults == []
