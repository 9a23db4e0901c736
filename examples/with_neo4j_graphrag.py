"""Explain a neo4j-graphrag search. Needs kg-explain[neo4j-graphrag] and a Neo4j to write to.

Set NEO4J_URI, NEO4J_USERNAME and NEO4J_PASSWORD. The example's nodes and index are removed again.
"""

import os
from contextlib import contextmanager

import neo4j
from neo4j_graphrag.embeddings import Embedder
from neo4j_graphrag.generation import GraphRAG
from neo4j_graphrag.indexes import create_vector_index, drop_index_if_exists
from neo4j_graphrag.llm import LLMBase, LLMResponse
from neo4j_graphrag.retrievers import VectorCypherRetriever
from small_models import DIMENSIONS, FACTS, QUESTION, complete, embed, show

from kg_explain.adapters import explain_neo4j_graphrag

INDEX = "kg_explain_example"
LOAD = """
MERGE (s:KgExplainExample {name: $subject}) SET s.embedding = $vector
MERGE (o:KgExplainExample {name: $end})
MERGE (s)-[:FACT {predicate: $predicate, file: $file}]->(o)
"""
# Columns with these names become the triple, its source and its score.
RETRIEVE = """
MATCH (node)-[r]->(other)
RETURN node.name AS subject, r.predicate AS predicate, other.name AS object,
       r.file AS document, round(score, 2) AS score
ORDER BY score DESC, object
"""


class SmallModel(LLMBase):
    def invoke(self, input, **options):
        return LLMResponse(content=complete("\n".join(turn["content"] for turn in input)))

    async def ainvoke(self, input, **options):
        return self.invoke(input)


class SmallEncoder(Embedder):
    def embed_query(self, text):
        return embed([text])[0].tolist()


@contextmanager
def example_graph(uri):
    login = (os.environ.get("NEO4J_USERNAME", "neo4j"), os.environ["NEO4J_PASSWORD"])
    with neo4j.GraphDatabase.driver(uri, auth=login) as driver:
        try:
            for subject, predicate, end, file, _ in FACTS:
                fact = {"subject": subject, "predicate": predicate, "end": end, "file": file}
                driver.execute_query(LOAD, fact, vector=SmallEncoder().embed_query(subject))
            create_vector_index(
                driver, INDEX, "KgExplainExample", "embedding", DIMENSIONS, "cosine"
            )
            driver.execute_query("CALL db.awaitIndex($name)", name=INDEX)
            yield driver
        finally:
            drop_index_if_exists(driver, INDEX)
            driver.execute_query("MATCH (n:KgExplainExample) DETACH DELETE n")


if __name__ == "__main__":
    if not {"NEO4J_URI", "NEO4J_PASSWORD"} <= os.environ.keys():
        raise SystemExit(__doc__)
    with example_graph(os.environ["NEO4J_URI"]) as driver:
        retriever = VectorCypherRetriever(driver, INDEX, RETRIEVE, SmallEncoder())
        rag = GraphRAG(retriever, SmallModel("flan-t5-base"))
        show(explain_neo4j_graphrag(rag, QUESTION, depth="quick"), "neo4j-graphrag.html")
