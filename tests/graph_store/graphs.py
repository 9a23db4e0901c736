"""Small graphs in files, and what a store holds."""

from graph_store.opening import open_graph


def triples(store):
    return sorted((fact.subject, fact.predicate, fact.object) for fact in store.facts())


def fact_about(store, subject, object):
    (fact,) = [f for f in store.facts() if (f.subject, f.object) == (subject, object)]
    return fact


def opened(path, content, **options):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return open_graph(path, **options)
