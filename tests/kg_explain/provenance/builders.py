"""Small graphs with known faults."""

import json

import networkx

from graph_store.facts import Source, make_fact


def sourced(subject, predicate, value, passage=None, document="notes.md", **more):
    return make_fact(subject, predicate, value, sources=[Source(document, None, passage)], **more)


TAKEOVER = "Pellam Foods was acquired by Dorrow Group in March 2021."
SOUND = sourced("Pellam Foods", "based in", "Ghent", "Pellam Foods is based in Ghent.")
REVERSED = sourced("Pellam Foods", "acquired", "Dorrow Group", TAKEOVER, "deals.md")
DENIED = sourced("Velmora", "treats", "marsh fever", "Velmora does not treat marsh fever.")
INVENTED = sourced(
    "Odile Ferrant", "founded", "Tarnwick Mills", "Tarnwick Mills opened a dye house in 1911."
)


def lightrag_folder(folder, *, with_chunks=True):
    """The description of the launch cites a chunk that has been deleted."""
    graph, kept = networkx.Graph(), {"source_id": "chunk-1", "file_path": "public.pdf"}
    secret = "The Brisa launch is under the codename Kestrel."
    graph.add_node("Brisa launch", description=secret, source_id="gone", file_path="withdrawn.pdf")
    graph.add_node("Aven Motors", description="Aven Motors builds scooters.", **kept)
    runs = "Aven Motors runs the Brisa launch."
    graph.add_edge("Brisa launch", "Aven Motors", description=runs, keywords="runs", **kept)
    networkx.write_graphml(graph, folder / "graph_chunk_entity_relation.graphml")
    chunk = {"content": f"Aven Motors builds scooters. {runs}", "file_path": "public.pdf"}
    if with_chunks:
        (folder / "kv_store_text_chunks.json").write_text(json.dumps({"chunk-1": chunk}))
    return folder


def agent_log(question, answer, *results):
    """`results` are pairs of a query and its rows."""
    steps = [
        {"tool": "run_cypher", "query": query, "result": json.dumps(rows)}
        for query, rows in results
    ]
    return {"question": question, "steps": steps, "answer": answer}
