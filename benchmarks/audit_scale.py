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


def question(number):
    film = number % FILMS
    gold = film_facts(film + (number % 10 == 0))[2][2]
    return {
        "question": f"({number}) Where was the director of Film {film} born?",
        "answers": [gold],
    }


def seconds_to_append(questions, folder):
    """Until the last result is stored, so without the report."""
    from kg_explain.audits.folder import AuditFolder
    from kg_explain.audits.inputs import audit_input
    from kg_explain.audits.running import explainer_of, run_audit

    marks = [time.process_time()]
    with explainer_of(None, answer, retrieve, None, {"depth": "quick"}) as explainer:
        run_audit(
            explainer,
            audit_input(questions, None, []),
            AuditFolder(folder),
            append=True,
            progress=lambda done, total: marks.append(time.process_time()),
        )
    return marks[-1] - marks[0]


def measure(count, folder):
    import kg_explain

    questions = folder / "questions.jsonl"
    questions.write_text("".join(json.dumps(question(n)) + "\n" for n in range(count)))
    audit, started = kg_explain.audit, time.perf_counter()
    summary = audit(
        questions, out=folder / "audit", retriever=retrieve, generator=answer, depth="quick"
    )
    seconds = time.perf_counter() - started
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    report = (folder / "audit" / "report.html").stat().st_size / 1e6
    alone = seconds_to_append([question(count + n) for n in range(100)], folder / "alone")
    added = seconds_to_append([question(count + 100 + n) for n in range(100)], folder / "audit")
    print(
        f"| {summary['completed']:,} | {seconds:.0f} s | {1000 * seconds / count:.1f} ms "
        f"| {megabytes:.0f} MB | {report:.1f} MB | {alone:.2f} s | {added:.2f} s |"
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
    print("| questions | time | each | peak memory | report | 100 alone | 100 appended |")
    print("|---" * 7 + "|", flush=True)
    for size in arguments.sizes:
        # A process of its own for each size, since peak memory never goes down.
        with tempfile.TemporaryDirectory() as folder:
            command = [sys.executable, "-m", "benchmarks.audit_scale", str(size), "--into", folder]
            subprocess.run(command, check=True)


if __name__ == "__main__":
    main()
