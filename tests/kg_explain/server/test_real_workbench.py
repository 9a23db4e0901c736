"""The installed command, with the default models, in a real browser."""

import re
import signal
import subprocess
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.command import COMMAND


@contextmanager
def command(*arguments):
    """The address of `kg-explain serve`, which must then stop quietly on Ctrl+C."""
    line = [COMMAND, "serve", "--port", "0", *map(str, arguments)]
    with subprocess.Popen(
        line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            addresses = (re.search(r"http://\S+", printed) for printed in server.stdout)
            yield next(filter(None, addresses))[0]
        finally:
            server.send_signal(signal.SIGINT)
            _, errors = server.communicate(timeout=60)
    assert "Traceback" not in errors


@pytest.mark.model
@pytest.mark.service
def test_with_no_arguments_the_demo_can_be_asked_and_edited(browse):
    with command() as address:
        page = browse(address)
        expect(page.locator("#status")).to_contain_text("loading the models")
        page.get_by_label("Depth").select_option("quick")
        page.get_by_role("button", name="Where was the director of Eraserhead born?").click()
        expect(page.locator(".answer")).to_have_text("Missoula", timeout=180_000)
        # Doing what the proof says would change the answer gives the answer that it foretold.
        foretold = page.locator(".proof > div").last.locator(".said").inner_text()
        for fact in page.locator(".proof > div").last.locator("[data-facts]").all():
            fact.click()
        expect(page.locator("#new-answer")).to_have_text(foretold, timeout=30_000)
        expect(page.locator("#trial-state")).to_have_text("Changed")
