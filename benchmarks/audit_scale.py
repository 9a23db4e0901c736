"""Time and peak memory of an audit as the number of questions grows, with a scripted generator."""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

FILMS, DIRECTORS, CITIES = 1000, 200, 50


def film_facts(film):
    director = film % DIRECTORS
    return [
        (f"Film {film}", "director", f"Director {director}"),
        (f"Film {film}", "genre", f"Genre {film % 7}"),
        (f"Director {director}", "place of birth", f"City {director % CITIES}"),
    ]


def retrieve(question):
    film = int(question.split()[-2])
    return [fact for other in (film, film + 1, film + 2) for fact in film_facts(other % FILMS)]


def answer(question, facts):
    objects = {(fact.subject, fact.predicate): fact.object for fact in facts}
    director = objects.get((f"Film {question.split()[-2]}", "director"))
    return objects.get((director, "place of birth"), "Nowhere")


def measure(count, folder):
    import kg_explain

    questions = folder / "questions.jsonl"
    with questions.open("w") as lines:
        for number in range(count):
            film = number % FILMS
            gold = film_facts(film + (number % 10 == 0))[2][2]
            asked = f"({number}) Where was the director of Film {film} born?"
            lines.write(json.dumps({"question": asked, "answers": [gold]}) + "\n")
    audit, started = kg_explain.audit, time.perf_counter()
    summary = audit(
        questions, out=folder / "audit", retriever=retrieve, generator=answer, depth="quick"
    )
    seconds = time.perf_counter() - started
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    report = (folder / "audit" / "report.html").stat().st_size / 1e6
    print(
        f"| {summary['completed']:,} | {seconds:.0f} s | {1000 * seconds / count:.1f} ms "
        f"| {megabytes:.0f} MB | {report:.1f} MB |"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[1000, 10_000])
    parser.add_argument("--into", type=Path, help="run one size in this folder, and keep it")
    arguments = parser.parse_args()
    if arguments.into:
        arguments.into.mkdir(parents=True, exist_ok=True)
        measure(arguments.sizes[0], arguments.into)
        return
    print("| questions | time | each | peak memory | report |\n|---|---|---|---|---|", flush=True)
    for size in arguments.sizes:
        # A process of its own for each size, since peak memory never goes down.
        with tempfile.TemporaryDirectory() as folder:
            command = [sys.executable, "-m", "benchmarks.audit_scale", str(size), "--into", folder]
            subprocess.run(command, check=True)


if __name__ == "__main__":
    main()
