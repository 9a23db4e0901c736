"""Explain your own retriever. Naming its encoder adds the saliency of each token."""

from small_models import ENCODER, FACTS, QUESTION, embed, show

import kg_explain


def retrieve(question):
    scores = embed(text for *_, text in FACTS) @ embed([question])[0]
    found = [
        {"subject": s, "predicate": p, "object": o, "text": text, "sources": [file], "score": score}
        for (s, p, o, file, text), score in zip(FACTS, scores, strict=True)
    ]
    return sorted(found, key=lambda fact: -fact["score"])


if __name__ == "__main__":
    show(kg_explain.explain(QUESTION, retriever=retrieve, encoder=ENCODER), "retriever.html")
