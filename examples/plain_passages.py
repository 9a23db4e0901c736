"""Explain an answer from passages, with no graph."""

from small_models import FACTS, QUESTION, show

import kg_explain

if __name__ == "__main__":
    passages = [{"text": text, "sources": [file]} for *_, file, text in FACTS]
    show(kg_explain.explain(QUESTION, evidence=passages), "passages.html")
