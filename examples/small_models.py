"""The models and the text that the examples share. Your own pipeline has its own."""

from functools import cache
from pathlib import Path

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
DIMENSIONS = 384
QUESTION = "Where was the director of Dead Calm born?"
# An invented film, so that no model knows the answer by heart. Each triple has its file and text.
FACTS = [
    ("Dead Calm", "director", "Phillip Noyce", "films.md", "Phillip Noyce directed Dead Calm."),
    ("Dead Calm", "lead actor", "Sam Neill", "cast.md", "Sam Neill stars in Dead Calm."),
    ("Sam Neill", "place of birth", "Omagh", "neill.md", "Sam Neill was born in Omagh."),
    (
        "Phillip Noyce",
        "place of birth",
        "Griffith",
        "noyce.md",
        "Phillip Noyce was born in Griffith.",
    ),
]


def complete(prompt):
    """Answer with flan-t5-base."""
    tokenizer, model = _generator()
    written = model.generate(**tokenizer(prompt, return_tensors="pt"), max_new_tokens=16)
    return tokenizer.decode(written[0], skip_special_tokens=True)


def embed(texts):
    """One unit vector for each text."""
    return _encoder().encode(list(texts), normalize_embeddings=True, show_progress_bar=False)


@cache
def _generator():
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

    name = "google/flan-t5-base"
    return AutoTokenizer.from_pretrained(name), AutoModelForSeq2SeqLM.from_pretrained(name)


@cache
def _encoder():
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(ENCODER)


def show(explanation, page):
    """Print the verdict and its proof, and write the page."""
    print(f"{explanation.answer} ({explanation.verdict})")
    for index in sorted([*(explanation.sufficient or ()), *(explanation.linking or ())]):
        print(f"  {explanation.evidence[index].text}")
    Path(page).write_text(explanation.to_html(), encoding="utf-8")
    print(f"Wrote {page}")
