"""Opens every file of the W3C RDF 1.1 test suites.

python -m benchmarks.rdf_suite w3c-rdf11-tests.tar.gz

Anything but a graph or a one-line refusal ends the run with its traceback.
"""

import argparse
import logging
import tarfile
import tempfile
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import rdflib

from graph_store.errors import InputError
from graph_store.rdf import RDF_SUFFIXES, open_rdf

ACTION = rdflib.URIRef("http://www.w3.org/2001/sw/DataAccess/tests/test-manifest#action")
BASE = "http://suite/"


class Outcome(NamedTuple):
    syntax: str
    name: str
    positive: bool
    rdflib_parses: bool
    refusal: str | None


def run_suite(archive: Path) -> list[Outcome]:
    outcomes = []
    with tempfile.TemporaryDirectory() as folder, tarfile.open(archive) as tar:
        tar.extractall(folder, filter="data")
        for path in sorted(Path(folder).rglob("manifest.ttl")):
            manifest = rdflib.Graph().parse(path, publicID=BASE)
            for test, action in manifest.subject_objects(ACTION):
                positive = "Negative" not in str(manifest.value(test, rdflib.RDF.type))
                file = path.parent / unquote(str(action).removeprefix(BASE))
                syntax = RDF_SUFFIXES[file.suffix]
                outcomes.append(Outcome(syntax, file.name, positive, parses(file), refusal(file)))
    return outcomes


def parses(file: Path) -> bool:
    try:
        rdflib.Dataset().parse(file)
    except Exception:
        return False
    return True


def refusal(file: Path) -> str | None:
    try:
        open_rdf(file)
    except InputError as error:
        return str(error)
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", type=Path)
    logging.getLogger("rdflib").setLevel(logging.ERROR)
    outcomes = run_suite(parser.parse_args().archive)
    print("syntax\tpositive\trdflib parses\topened\tnegative\trefused\twith a line")
    for syntax in sorted({outcome.syntax for outcome in outcomes}):
        good = [o for o in outcomes if o.syntax == syntax and o.positive]
        bad = [o for o in outcomes if o.syntax == syntax and not o.positive]
        counts = [len(good), sum(o.rdflib_parses for o in good), sum(not o.refusal for o in good)]
        refusals = [o.refusal for o in bad if o.refusal]
        counts += [len(bad), len(refusals), sum(", line " in text for text in refusals)]
        print(syntax, *counts, sep="\t")


if __name__ == "__main__":
    main()
