"""The examples build the real frameworks. Here their models are scripted, so proofs are known."""

import importlib
import re
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest

EXAMPLES = Path(__file__).parents[3] / "examples"


def embed(texts):
    """A bag of words, with something in common so that every text passes a threshold."""
    texts = list(texts)
    vectors = np.zeros((len(texts), 384))
    vectors[:, 0] = 4
    for vector, text in zip(vectors, texts, strict=True):
        for word in re.findall(r"\w+", text.lower()):
            vector[zlib.crc32(word.encode()) % 384] += 1
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


@pytest.fixture
def prompts():
    """Every prompt that the scripted model has read."""
    return []


@pytest.fixture
def example(prompts, monkeypatch, tmp_path):
    """Imports an example, whose model says Griffith only when it has read both hops."""

    def complete(prompt):
        prompts.append(prompt)
        hops = [("Dead Calm", "Phillip Noyce"), ("Phillip Noyce", "Griffith")]
        lines = prompt.splitlines()
        both = all(any(a in line and b in line for line in lines) for a, b in hops)
        return "Griffith" if both else "Oslo"

    monkeypatch.syspath_prepend(EXAMPLES)
    monkeypatch.chdir(tmp_path)
    models = importlib.import_module("small_models")
    monkeypatch.setattr(models, "complete", complete)
    monkeypatch.setattr(models, "embed", embed)
    yield importlib.import_module
    for file in EXAMPLES.glob("*.py"):
        sys.modules.pop(file.stem, None)
