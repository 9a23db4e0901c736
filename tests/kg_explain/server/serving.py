"""A workbench on a free port, over a small graph and a scripted model whose answers are known."""

import threading
import time
import zlib
from contextlib import contextmanager

import httpx
import numpy as np

from graph_store.names import fold
from kg_explain.retrieval.encoder import Encoder
from kg_explain.server.app import address_of, create_app, listen, server_for
from tests.word_model import WordModel

MARKUP = "<img src=x onerror=alert(1)>"
QUESTION = "Where was the director of Ronnie Rocket born?"
UNANSWERABLE = "a " * 900 + "b?"
GRAPH = [
    ("Ronnie Rocket", "director", "David Lynch"),
    ("Ronnie Rocket", "genre", f"comedy {MARKUP}"),
    ("David Lynch", "place of birth", "Missoula"),
    ("David Lynch", "occupation", "painter"),
    ("Beetlejuice", "director", "Tim Burton"),
    ("Tim Burton", "place of birth", "Burbank"),
    ("Vertigo", "director", "Alfred Hitchcock"),
]
QUESTIONS = [
    {"question": QUESTION, "answers": ["Missoula"]},
    {"question": f"Where was the director of Beetlejuice born? {MARKUP}", "answers": ["Burbank"]},
    {"question": "Where was the director of Vertigo born?", "answers": ["Leytonstone"]},
]


def read_prompt(prompt):
    """Follows director, then the first place of birth; without either hop it guesses."""
    lines = [line for line in prompt.splitlines() if "?" not in line]
    asked = next(line for line in prompt.splitlines() if "?" in line)
    for film, relation, director in GRAPH:
        stated = any(film in line and director in line for line in lines)
        if relation == "director" and film in asked and stated:
            births = (line for line in lines if director in line and "birth" in line)
            if birth := next(births, None):
                place = birth.rstrip(".").split()[-1]
                return "Montana" if "state" in prompt and place == "Missoula" else place
    return "Los Angeles"


class PacedModel(WordModel):
    """Takes `delay` seconds a batch."""

    def __init__(self):
        super().__init__(read_prompt)
        self.delay = 0
        self.batches = []

    def generate(self, prompts):
        self.batches.append(len(prompts))
        time.sleep(self.delay)
        return super().generate(prompts)


class WordEncoder(Encoder):
    """Texts are as close as the words that they share."""

    def _own_prompt(self, *names):
        # Else the real model is loaded, only to be asked for its prefix.
        return ""

    def _encode(self, texts):
        rows = np.zeros((len(texts), 4099), np.float32)
        for row, text in zip(rows, texts, strict=True):
            for word in fold(text).replace("born", "birth").split() or [""]:
                row[zlib.crc32(word.encode()) % len(row)] += 1
        return list(rows / np.linalg.norm(rows, axis=1, keepdims=True))


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.01)
    return found


class Client(httpx.Client):
    def finish(self, response):
        """Wait for the job that a request began; give the result's id and the job's last state."""
        assert response.status_code == 202, response.text
        started = response.json()

        def ended():
            job = self.get(f"api/jobs/{started['job']['id']}").json()
            return job if job["state"] not in ("waiting", "running") else None

        return started["id"], wait_until(ended, 300)

    def address_of(self, path):
        """Where the page shows the explanation of this path."""
        return f"{self.address}#e={path.rpartition('/')[2]}"

    def audits(self):
        """Their ids by name."""
        return {audit["name"]: audit["id"] for audit in self.get("api/status").json()["audits"]}

    def run(self, audit, **changes):
        """The id of a finished run."""
        made, job = self.finish(self.post(f"api/audits/{audit}/runs", json=changes))
        assert job["state"] == "done", job
        return made

    def explain(self, question=QUESTION, **options):
        """The path and the document of a finished explanation."""
        made, job = self.finish(
            self.post("api/explanations", json={"question": question, **options})
        )
        assert job["state"] == "done", job
        return f"api/explanations/{made}", self.get(f"api/explanations/{made}").json()


@contextmanager
def serving(workbench, token=None):
    server = server_for(create_app(workbench, token))
    with listen("127.0.0.1", 0) as listener:
        address = address_of(listener, None)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            with Client(base_url=address, timeout=120, trust_env=False) as client:
                client.address = address
                yield client
        finally:
            server.should_exit = True
            thread.join()
