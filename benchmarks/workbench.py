"""How long a trial takes in a running workbench, alone and while a long job is at work.

kg-explain serve --no-cache --port 8000
python -m benchmarks.workbench http://127.0.0.1:8000
"""

import statistics
import sys
import time

import httpx

from kg_explain.demo import QUESTIONS

_TRIALS = 10


def measure(client: httpx.Client) -> None:
    """Remove each of the first facts in turn, over HTTP, as the page does."""
    _wait(client, client.get("api/status").json()["loading"])
    question = {"question": QUESTIONS[0].question}
    started = time.perf_counter()
    asked = client.post("api/explanations", json=question).json()
    _wait(client, asked["job"], revision=1)
    print(f"Proof shown after {time.perf_counter() - started:.1f} s", flush=True)
    _trials(client, asked["id"], "while the scores are measured", range(_TRIALS))
    state = client.delete(f"api/jobs/{asked['id']}").json()["state"]
    print(f"The scoring job was still {state} after them", flush=True)
    _wait(client, asked["job"])
    _trials(client, asked["id"], "alone", range(-_TRIALS // 2, 0))


def _trials(client: httpx.Client, explanation: str, when: str, removed: range) -> None:
    path = f"api/explanations/{explanation}"
    facts = list(range(len(client.get(path).json()["evidence"])))
    seconds = []
    for index in removed:
        time.sleep(0.1)  # Lets the long job begin another batch.
        started = time.perf_counter()
        kept = [fact for fact in facts if fact != facts[index]]
        client.post(f"{path}/trials", json={"facts": kept}).raise_for_status()
        seconds.append(time.perf_counter() - started)
    figures = f"median {statistics.median(seconds):.2f} s, slowest {max(seconds):.2f} s"
    print(f"{len(seconds)} trials on {len(facts)} facts, {when}: {figures}", flush=True)


def _wait(client: httpx.Client, job: dict, revision: int = sys.maxsize) -> None:
    while job["state"] in ("waiting", "running") and job["revision"] < revision:
        time.sleep(0.05)
        job = client.get(f"api/jobs/{job['id']}").json()


if __name__ == "__main__":
    with httpx.Client(base_url=sys.argv[1], timeout=120, trust_env=False) as workbench:
        measure(workbench)
