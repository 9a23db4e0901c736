"""Explain a logged run of LangChain's GraphCypherQAChain. LangChain itself is not needed."""

from small_models import show

import kg_explain
from kg_explain.adapters import trace_from_cypher_chain

# What `chain.invoke` returns when the chain has return_intermediate_steps=True.
RESULT = {
    "query": "Who directed Dead Calm?",
    "result": "Phillip Noyce",
    "intermediate_steps": [
        {"query": "MATCH (f:Film)<-[:DIRECTED]-(p) RETURN f.title AS film, p.name AS director"},
        {
            "context": [
                {"film": "Dead Calm", "director": "Phillip Noyce"},
                {"film": "Cinema of Unease", "director": "Sam Neill"},
            ]
        },
    ],
}
PROMPT = "Rows:\n{context}\n\nQuestion: {question}\nAnswer:"

if __name__ == "__main__":
    show(kg_explain.explain(trace=trace_from_cypher_chain(RESULT, PROMPT)), "cypher-chain.html")
