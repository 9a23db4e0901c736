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
        page.get_by_role("checkbox", name=re.compile("David Lynch place of birth")).uncheck()
        expect(page.locator("#trial-state")).to_have_text("Changed", timeout=60_000)
        assert "Missoula" not in page.locator("#new-answer").inner_text()
