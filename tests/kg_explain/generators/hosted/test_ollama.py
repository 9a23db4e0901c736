"""A real Ollama with a small model, and a window small enough to cut a prompt."""

import json
import os
import shutil
import socket
import subprocess
import time

import pytest

import kg_explain
from tests.command import run

pytestmark = [pytest.mark.model, pytest.mark.service]

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
WINDOW = 128
QUESTION = "What is the capital of Zorblax?"
EVIDENCE = [("Zorblax", "has the capital", "Quimby"), ("Tarn", "has the currency", "florin")]


@pytest.fixture(scope="module")
def ollama(program, tmp_path_factory):
    from huggingface_hub import snapshot_download

    command, home = program("ollama"), tmp_path_factory.mktemp("ollama")
    # Ollama follows no link out of a model's folder, and the download is made of links.
    download = snapshot_download(MODEL, allow_patterns=["*.json", "model.safetensors"])
    shutil.copytree(download, home / "weights")
    (home / "Modelfile").write_text("FROM ./weights\nPARAMETER num_thread 1\n")
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = free.getsockname()
    settings = os.environ | {
        "HOME": str(home),
        "OLLAMA_MODELS": str(home / "models"),
        "OLLAMA_HOST": f"127.0.0.1:{address[1]}",
        "OLLAMA_CONTEXT_LENGTH": str(WINDOW),
        "OLLAMA_NO_CLOUD": "1",
    }
    with (home / "log").open("w") as log:
        server = subprocess.Popen([command, "serve"], stdout=log, stderr=log, env=settings)
    try:
        while not _listens(address):
            assert server.poll() is None, (home / "log").read_text()
            time.sleep(0.1)
        create = [command, "create", "small"]
        made = subprocess.run(create, cwd=home, env=settings, capture_output=True, text=True)
        assert made.returncode == 0, made.stderr[-500:]
        yield f"http://127.0.0.1:{address[1]}/v1"
    finally:
        server.terminate()
        server.wait()
        shutil.rmtree(home)


def _listens(address):
    with socket.socket() as client:
        return client.connect_ex(address) == 0


def test_an_answer_is_explained_and_verified(ollama, tmp_path):
    trace, saved = tmp_path / "trace.json", tmp_path / "out.json"
    prompt = "".join(f"{' '.join(fact)}.\n" for fact in EVIDENCE) + f"\n{QUESTION}"
    messages = [{"role": "user", "content": prompt}]
    trace.write_text(json.dumps({"question": QUESTION, "evidence": EVIDENCE, "messages": messages}))
    flags = [
        "--base-url",
        ollama,
        "--max-new-tokens",
        11,
        "--checker-max-tokens",
        30,
        "--json",
        saved,
    ]
    done = run("explain", "--trace", trace, *flags)
    assert done.returncode == 0, done.stderr
    e = kg_explain.load(saved)
    assert "Quimby" in e.answer
    assert e.setup.checker.kind == "local"
    assert any("trial claims rightly, so the local checker" in note for note in e.notes)
    assert (e.verdict, e.sufficient, e.levels.value) == ("grounded", [0], "similarity")
    assert (e.setup.served.fingerprints, e.setup.served.scoring) == (["fp_ollama"], "unavailable")
    assert not any("cut the prompt" in note for note in e.notes)
    assert 15 * e.cost.calls < e.cost.input_tokens < WINDOW * e.cost.calls
    assert kg_explain.verify(saved, base_url=ollama)


def test_a_cut_prompt_is_noticed(ollama):
    """With over one token for each word left, so that only comparing two counts shows it."""
    evidence = [*EVIDENCE, *((f"Isle {n}", "exports", f"{n}71 tons of wool") for n in range(9))]
    options = {"base_url": ollama, "max_new_tokens": 4, "checker": "local", "depth": "quick"}
    e = kg_explain.explain(QUESTION, evidence=evidence, **options)
    (note,) = (note for note in e.notes if "cut the prompt" in note)
    assert f"counted {WINDOW} tokens in one prompt, and no fewer in a shorter one" in note
    assert "OLLAMA_CONTEXT_LENGTH" in note


def test_a_model_too_small_to_be_the_checker_passes_nothing(ollama):
    trace = {"question": QUESTION, "evidence": EVIDENCE, "answer": "The capital is Tarn."}
    e = kg_explain.explain(trace=trace, depth="read", checker_url=ollama, checker_max_tokens=30)
    assert (e.verdict, e.setup.checker.kind) == ("undetermined", "hosted")
    assert any("could not be confirmed" in note for note in e.notes)
