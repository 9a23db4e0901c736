"""What it costs to add 100 questions to a large audit, with a scripted generator.

The checker needs about a second for each question, so the large audit is filled with copies of
the first hundred results.
"""

import argparse
import resource
import tempfile
import time
from dataclasses import replace
from itertools import cycle
from pathlib import Path

from kg_explain.api import explainer_of
from kg_explain.audits.folder import AuditFolder
from kg_explain.audits.inputs import audit_input
from kg_explain.audits.running import run_audit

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


def append(numbers, folder):
    """The processor's seconds until the last result is stored, and those for the report."""
    marks = [time.process_time()]
    with explainer_of(None, answer, retrieve, None, {"depth": "quick", "cache": False}) as own:
        run_audit(
            own,
            audit_input([question(number) for number in numbers], None, []),
            folder,
            append=True,
            progress=lambda done, total: marks.append(time.process_time()),
        )
    return marks[-1] - marks[0], time.process_time() - marks[-1]


def fill(folder, size):
    items = folder.items()
    first = [(item, folder.result(key), folder.explanation(key)) for key, item in items.items()]
    for number, (item, result, e) in zip(range(len(items), size), cycle(first), strict=False):
        copy = replace(item, id=f"copy-{number}", digest=f"copy-{number}")
        items[copy.key] = copy
        folder.store(result.model_copy(update={"id": copy.id, "key": copy.key}), e)
    folder.begin(folder.manifest().model_copy(update={"keys": list(items)}), items)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("size", nargs="?", type=int, default=10_000)
    size = parser.parse_args().size
    with tempfile.TemporaryDirectory() as scratch:
        append([FILMS - 1], AuditFolder(Path(scratch, "loading")))
        folder = AuditFolder(Path(scratch, "audit"))
        print(
            "100 alone: {:.1f} s, and {:.1f} s for the report".format(*append(range(100), folder))
        )
        fill(folder, size)
        added, reported = append(range(100, 200), folder)
        held = sum(map(folder.finished, folder.manifest().keys))
        print(f"100 more, to make {held:,}: {added:.1f} s, and {reported:.1f} s for the report")
        memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        report = (folder.path / "report.html").stat().st_size / 1e6
        print(f"Peak memory {memory:.0f} MB, with the checker. The report has {report:.1f} MB.")


if __name__ == "__main__":
    main()
