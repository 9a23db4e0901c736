"""What a prompt holds besides its evidence, its question and its worked examples."""

import re

from kg_explain.document.logged import PromptText
from kg_explain.traces.finding.examples import without_examples, without_mentioned_examples
from kg_explain.traces.finding.pieces import blanked
from kg_explain.traces.finding.prompt import is_example
from kg_explain.traces.finding.regions import without_question
from kg_explain.traces.logged_prompt import LoggedPrompt


def remainder_of(prompt: LoggedPrompt, question: str) -> list[PromptText]:
    """Its instructions and its history, one text for each turn that has any."""
    taken: list[list[tuple[int, int]]] = [[] for _ in prompt.messages]
    for message, start, end in (place for places in prompt.places for place in places):
        taken[message].append((start, end))
    found = []
    for turn, bounds in zip(prompt.messages, taken, strict=True):
        text = without_examples(without_question(blanked(turn.content, bounds), question)[0])
        paragraphs = [part.strip() for part in re.split(r"\n[ \t\r]*+\n", text)]
        worded = without_mentioned_examples([p for p in paragraphs if any(map(str.isalnum, p))])
        if worded and not is_example(turn):
            found.append(PromptText(role=turn.role, text="\n\n".join(worded)))
    return found
