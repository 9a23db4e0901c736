"""The command line against a scripted server."""

import json
import os
import re
import subprocess
import threading
from pathlib import Path

import pytest

import kg_explain
from tests.chat_server import ChatServer, error, in_turn
from tests.command import COMMAND, run
from tests.films import CHAIN, EVIDENCE, QUESTION


@pytest.fixture
def trace(tmp_path):
    lines = "\n".join(" | ".join(triple) for triple in EVIDENCE)
    messages = [{"role": "system", "content": lines}, {"role": "user", "content": QUESTION}]
    logged = {"question": QUESTION, "evidence": EVIDENCE, "messages": messages}
    (tmp_path / "trace.json").write_text(json.dumps(logged))
    return tmp_path / "trace.json"


def arguments(trace, server, *more):
    named = ["--base-url", server.url, "--model", "scripted", "--checker", "local"]
    return ["explain", "--trace", trace, *named, "--json", trace.with_name("out.json"), *more]


def test_a_trace_is_explained_and_verified_and_no_secret_is_stored(trace):
    saved, secret = trace.with_name("out.json"), "made-up-test-key"
    settings = os.environ | {"OPENAI_API_KEY": secret}
    with ChatServer() as server:
        done = run(*arguments(trace, server), env=settings)
        assert done.returncode == 0, done.stderr[-500:]
        assert server.requests[0].body["messages"] == json.loads(trace.read_text())["messages"]
        assert run("verify", saved, "--base-url", server.url).returncode == 0
        server.answer = lambda prompt: "Missoula"
        assert not kg_explain.verify(saved, base_url=server.url)
    assert kg_explain.load(saved).sufficient == CHAIN
    for file in (saved, *Path(os.environ["KG_EXPLAIN_CACHE"]).iterdir()):
        assert secret.encode() not in file.read_bytes()
        assert server.url.encode() not in file.read_bytes()


def test_a_dry_run_sends_nothing_and_the_token_cap_holds(trace):
    with ChatServer() as server:
        assert "Tokens" in run(*arguments(trace, server, "--dry-run")).stdout
        assert server.requests == []
        done = run(*arguments(trace, server, "--token-cap", 500, "--max-new-tokens", 8))
    assert done.returncode == 0, done.stderr
    assert 250 < server.tokens <= 500
    assert kg_explain.load(trace.with_name("out.json")).cost.tokens == server.tokens


def test_a_killed_run_keeps_what_it_paid_for(trace):
    stalled = threading.Event()

    def stall(request):
        if len(server.requests) == 25:
            stalled.set()
            server.closing.wait()

    with ChatServer(script=stall) as server:
        flags = map(str, arguments(trace, server, "--concurrency", 1))
        with subprocess.Popen([COMMAND, *flags]) as process:
            reached = stalled.wait(120)
            process.kill()
        assert reached
        paid = {request.prompt for request in server.requests[:24]}
        assert run(*arguments(trace, server)).returncode == 0
    e = kg_explain.load(trace.with_name("out.json"))
    # Only the repeats that measure noise go past the cache.
    assert sum(r.prompt in paid for r in server.requests[25:]) == e.proof.noise.repeats
    assert e.sufficient == CHAIN


def test_the_price_is_forecast_and_then_charged(trace):
    trace.write_text(json.dumps(json.loads(trace.read_text()) | {"answer": "Missoula"}))
    with ChatServer() as server:
        ahead = run(*arguments(trace, server, "--price", "100,400", "--dry-run")).stdout
        done = run(*arguments(trace, server, "--price", "100,400"))
    read, written, likely, most = (
        float(number.replace(",", ""))
        for number in re.search(
            r"([\d,]+) input and ([\d,]+) output.*\n.*likely ([\d.]+), at most ([\d,.]+)", ahead
        ).groups()
    )
    assert likely == pytest.approx((100 * read + 400 * written) / 1e6, abs=1e-4)
    answers = sum(len(server.answer(request.prompt).split()) for request in server.requests[:])
    cost = kg_explain.load(trace.with_name("out.json")).cost
    assert cost.output_tokens in range(answers - 2, answers + 1)  # The probe writes no answer.
    assert cost.money == pytest.approx((100 * server.tokens + 300 * cost.output_tokens) / 1e6)
    assert f"{cost.money:.2f} at the given price" in " ".join(done.stdout.split())
    assert likely / 3 < cost.money < min(3 * likely, most)


def test_extra_fields_are_sent_again_by_verify_and_retries_are_shown(trace):
    with ChatServer(script=in_turn(error(503, "Overloaded"))) as server:
        done = run(*arguments(trace, server, "--depth", "quick", "--extra-body", '{"top_k": 1}'))
        assert kg_explain.verify(trace.with_name("out.json"), base_url=server.url)
    assert {request.body["top_k"] for request in server.requests} == {1}
    assert done.stderr == f"{server.url} answered 503 (Overloaded). Retry 1 of 3 in 0 s.\n"


def test_a_wrong_export_is_refused_before_any_request(trace):
    with ChatServer() as server:
        done = run(*arguments(trace, server, "--export", trace.with_name("proof.txt")))
    assert (done.returncode, server.requests) == (2, [])
    assert "End it with .ttl" in done.stderr
