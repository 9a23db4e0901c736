"""Real Chromium. A test fails if its pages log an error or ask for anything outside."""

import asyncio
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextmanager
def running_loop(loop):
    # Playwright leaves its loop marked as running, which breaks asyncio.run in later tests.
    asyncio._set_running_loop(loop)
    try:
        yield
    finally:
        asyncio._set_running_loop(None)


@pytest.fixture(scope="session")
def chromium(program):
    """One browser for the whole run, with its event loop. Tests take `browse`."""
    from playwright.sync_api import sync_playwright

    path = program("chromium")
    playwright = sync_playwright().start()
    loop = asyncio.get_running_loop()
    with running_loop(loop):
        browser = playwright.chromium.launch(executable_path=path, args=FLAGS)
    yield browser, loop
    with running_loop(loop):
        browser.close()
        playwright.stop()


class Browsing:
    """Opens pages, and gathers in `problems` what must not happen in them."""

    def __init__(self, browser, folder):
        self.browser, self.folder = browser, folder
        self.contexts, self.problems, self.requests = [], [], []

    def __call__(self, address, *, width=1280, height=800, dark=False):
        """Open a path, or the address of a server on this machine, in a tab of its own."""
        address = address if isinstance(address, str) else address.resolve().as_uri()
        context = self.browser.new_context(
            viewport={"width": width, "height": height}, color_scheme="dark" if dark else "light"
        )
        self.contexts.append(context)
        context.set_default_timeout(30_000)
        context.on("request", lambda request: self.requests.append(request.url))
        context.route(lambda url: is_outside(url, address), self._refuse)
        context.on("console", self._hear)
        context.on("weberror", lambda error: self.problems.append(f"error: {error.error}"))
        context.on("dialog", self._dismiss)
        page = context.new_page()
        page.goto(address)
        return page

    def html(self, text, **options):
        """Write a page to a file and open it."""
        path = self.folder / f"page-{len(self.contexts)}.html"
        path.write_text(text, encoding="utf-8")
        return self(path, **options)

    def close(self):
        while self.contexts:
            self.contexts.pop().close()

    def _hear(self, message):
        if message.type == "error":
            self.problems.append(f"console: {message.text}")

    def _refuse(self, route):
        self.problems.append(f"outside request: {route.request.url}")
        route.abort()

    def _dismiss(self, dialog):
        self.problems.append(f"dialog: {dialog.message}")
        dialog.dismiss()


def is_outside(url, home):
    parts = urlsplit(url)
    return parts.scheme not in ("file", "data", "blob", "about") and parts[:2] != urlsplit(home)[:2]


@pytest.fixture
def browse(chromium, tmp_path):
    """`browse(path_or_address)` or `browse.html(text)` gives a Playwright page."""
    browser, loop = chromium
    browsing = Browsing(browser, tmp_path)
    with running_loop(loop):
        yield browsing
        browsing.close()
    assert browsing.problems == []
