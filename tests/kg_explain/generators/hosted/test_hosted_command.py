"""The command line against a scripted server, and against `transformers serve`."""

import json
import os
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

import kg_explain
from kg_explain.generators.local.checkpoint import find_checkpoint
from tests.chat_server import ChatServer
from tests.command import COMMAND, run
from tests.films import CHAIN, EVIDENCE, QUESTION

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture
def trace(tmp_path):
    lines = "\n".join(" | ".join(triple) for triple in EVIDENCE)
    messages = [{"role": "system", "content": lines}, {"role": "user", "content": QUESTION}]
    logged = {"question": QUESTION, "evidence": EVIDENCE, "messages": messages}
    (tmp_path / "trace.json").write_text(json.dumps(logged))
    return tmp_path / "trace.json"


def arguments(trace, server, *more):
    named = ["--base-url", server.url, "--model", "scripted"]
    return ["explain", "--trace", trace, *named, "--json", trace.with_name("out.json"), *more]


def test_a_trace_is_explained_and_verified_without_a_local_model(trace):
    saved, secret = trace.with_name("out.json"), "made-up-test-key"
    settings = os.environ | {"PYTHONPROFILEIMPORTTIME": "1", "OPENAI_API_KEY": secret}
    with ChatServer() as server:
        done = run(*arguments(trace, server), env=settings)
        assert done.returncode == 0, done.stderr[-500:]
        assert server.requests[0].body["messages"] == json.loads(trace.read_text())["messages"]
        assert run("verify", saved, "--base-url", server.url).returncode == 0
        server.answer = lambda prompt: "Missoula"
        assert not kg_explain.verify(saved, base_url=server.url)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "openai" in imported
    assert not imported & {"torch", "huggingface_hub", "transformers"}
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


@pytest.fixture
def real_server(tmp_path):
    find_checkpoint(SMALL_MODEL)
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    serve = [Path(sys.executable).with_name("transformers"), "serve", SMALL_MODEL]
    flags = ["--host", "127.0.0.1", "--port", str(port), "--device", "cpu", "--dtype", "float32"]
    log, settings = tmp_path / "serve.log", os.environ | {"HF_HUB_OFFLINE": "1"}
    with log.open("w") as output:
        process = subprocess.Popen([*serve, *flags], stdout=output, stderr=output, env=settings)
    try:
        while process.poll() is None:
            with socket.socket() as client:
                if client.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.2)
        assert process.poll() is None, log.read_text()
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        process.kill()
        process.wait()


@pytest.mark.model
@pytest.mark.service
def test_a_real_server_is_explained_and_verified(real_server, tmp_path):
    evidence = [("Zorblax", "has the capital", "Quimby"), ("Tarn", "has the currency", "florin")]
    trace, saved = tmp_path / "trace.json", tmp_path / "out.json"
    trace.write_text(json.dumps({"question": "What is Zorblax's capital?", "evidence": evidence}))
    served = ["--base-url", real_server]
    done = run("explain", "--trace", trace, *served, "--max-new-tokens", 14, "--json", saved)
    assert done.returncode == 0, done.stderr
    e = kg_explain.load(saved)
    assert "Quimby" in e.answer
    assert (e.verdict, e.sufficient, e.levels.value) == ("grounded", [0], "similarity")
    assert not any("cut the prompt" in note for note in e.notes)
    assert 40 * e.cost.calls < e.cost.tokens < 120 * e.cost.calls
    assert run("verify", saved, *served).returncode == 0
