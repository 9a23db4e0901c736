"""A model's server that hangs or fails, and a network that drops, in Chromium."""

import time

import pytest
from playwright.sync_api import expect

from kg_explain.server.messages import without_folders
from kg_explain.settings import Settings
from tests.chat_server import ChatServer, error
from tests.kg_explain.server.clicking import BIRTH, becomes, press
from tests.kg_explain.server.serving import QUESTION, read_prompt, wait_until

pytestmark = pytest.mark.service


@pytest.fixture
def server():
    with ChatServer(read_prompt) as server:
        yield server


def hosted(start, server, **settings):
    settings = Settings(
        base_url=server.url, model="scripted", checker="local", depth="quick", **settings
    )
    return start(settings, generator=None)


def hang(server):
    server.script = lambda request: server.closing.wait(60) and None


def seconds_to_cancel(client, job):
    started = time.monotonic()
    client.delete(f"api/jobs/{job}")
    wait_until(lambda: client.get(f"api/jobs/{job}").json()["state"] == "cancelled")
    return time.monotonic() - started


def test_the_first_time_out_is_told_and_cancel_stops_the_question(browse, start, server):
    hang(server)
    page = browse(hosted(start, server, timeout=0.7).address)
    press(page, QUESTION)
    notice = "did not answer within 0.7 seconds. Retry"
    expect(page.locator("#job")).to_contain_text(notice, timeout=90_000)
    assert server.requests
    press(page, "Cancel", "#job")
    expect(page.locator("#explanation")).to_contain_text("Cancelled before")


@pytest.mark.parametrize("answered", [0, 2])
def test_a_job_stops_within_two_seconds_while_its_requests_hang(start, server, answered):
    client = hosted(start, server)
    server.script = lambda _: len(server.requests) > answered and server.closing.wait(60) and None
    audit = client.audits()["Questions"]
    for _ in range(2):  # The second needs the folder that the first held.
        sent = max(len(server.requests), answered)
        job = client.post(f"api/audits/{audit}/runs", json={}).json()["job"]["id"]
        wait_until(lambda sent=sent: len(server.requests) > sent)
        assert seconds_to_cancel(client, job) < 2


def test_a_hanging_trial_blocks_no_retrieval_and_is_cancelled_and_tried_again(
    browse, start, server
):
    client = hosted(start, server, cache=False)
    page = browse(client.address_of(client.explain()[0]), width=1400)
    sent = len(server.requests)
    hang(server)
    page.get_by_role("checkbox", name=BIRTH).uncheck()
    expect(page.locator("#new-answer")).to_have_text("Asking…")
    page.get_by_role("link", name="Retrieval").click()
    expect(page.locator(".ranking").nth(2)).to_contain_text("Missoula")
    expect(page.locator(".ranking li.note")).to_have_count(0)
    page.reload()
    press(page, "Cancel", "#bench")
    expect(page.locator("#trial-state")).to_have_text("Cancelled", timeout=2_000)
    assert len(server.requests) == sent + 1, "the reload asked again"

    server.script = lambda request: error(400, "No room.")
    press(page, "Try again")
    expect(page.locator("#trial-line")).to_contain_text("No room")
    server.script = None
    press(page, "Try again")
    becomes(page, "Los Angeles")
    expect(page.locator("#history li")).to_have_count(2)


def test_questions_that_fail_raise_an_alert_and_are_retried(browse, start, server):
    server.script = lambda request: "Vertigo born" in request.prompt and error(400, "No room.")
    page = browse(f"{hosted(start, server).address}#view=many")
    press(page, "Run all 3")
    expect(page.locator("#alert")).to_contain_text("1 of 3 questions could not be run")
    expect(page.locator("#audit-trouble")).to_contain_text("No room")
    server.script = None
    press(page, "Retry the 1 that failed")
    expect(page.locator("#audit-line")).to_contain_text("2 of 3 right")
    expect(page.locator("#audit-trouble")).to_be_hidden()


def test_a_job_is_followed_over_a_cut_in_the_network(browse, client, scoring):
    scoring.clear()
    page = browse(client.address)
    press(page, QUESTION)
    expect(page.locator("#job")).to_contain_text("Attributing")
    page.context.set_offline(True)
    expect(page.locator("#alert")).to_contain_text("does not answer")
    scoring.set()
    page.context.set_offline(False)
    expect(page.locator("td.influence").first).to_be_visible()
    expect(page.locator("#alert")).to_be_hidden()
    assert all("ERR_INTERNET_DISCONNECTED" in problem for problem in browse.problems)
    browse.problems.clear()


def test_an_error_names_a_file_but_not_its_folder(browse, start, tmp_path):
    client = start(out=tmp_path / "My runs")
    audit = client.run(client.audits()["Questions"], sample=1)
    (file,) = (tmp_path / "My runs").glob("*/explanations/*.json")
    file.write_text("{")
    page = browse(f"{client.address}#e={audit}.{file.stem}")
    expect(page.locator("#alert")).to_contain_text(file.name)
    assert "/" not in page.locator("#alert").inner_text()
    browse.problems.clear()
    assert without_folders(r"Open C:\Users\me\kb.ttl. Use in/out, or /v1.") == (
        "Open kb.ttl. Use in/out, or /v1."
    )
