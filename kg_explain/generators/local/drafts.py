"""Guesses at an answer's next tokens.

A decoding step costs the time to read the weights, nearly whatever it holds, so checking a guess
is almost free. A guess is kept only as far as it was the arg-max: it never changes an answer.
"""

from collections import deque
from collections.abc import Sequence

from kg_explain.generators.local.engine import END, Tokens

_REMEMBERED = 6
_LONGEST_MATCH = 4
_COPIED = 8


class Drafts:
    """Answers repeat while facts come and go, and they copy from their prompts."""

    def __init__(self) -> None:
        self.recent: deque[Tokens] = deque(maxlen=_REMEMBERED)

    def remember(self, answer: Tokens) -> None:
        """Note an answer that was written or scored."""
        answer = tuple(token for token in answer if token != END)
        if answer in self.recent:
            self.recent.remove(answer)
        self.recent.appendleft(answer)

    def opening(self, prompt: Tokens) -> Tokens:
        """The recent answer that this prompt has the most words for."""
        present = set(prompt)
        return max(
            self.recent,
            key=lambda answer: sum(token in present for token in answer) / (len(answer) or 1),
            default=(),
        )

    def continuations(self, prompt: Tokens, written: Tokens) -> list[Tokens]:
        """What followed the last tokens written, in a recent answer and in the prompt."""
        if not written:
            return [self.opening(prompt)]
        return [_following(written, list(self.recent)), _following(written, [prompt])]


def accepted(draft: Tokens, best: Sequence[int]) -> Tokens:
    """The arg-max tokens up to the first that leaves the draft, which is right too."""
    agreed = next((i for i, token in enumerate(draft) if token != best[i]), len(draft))
    return tuple(best[: agreed + 1])


def _following(written: Tokens, sources: Sequence[Tokens]) -> Tokens:
    found: Tokens = ()
    longest = 0
    for source in sources:
        for end in (i + 1 for i, token in enumerate(source[:-1]) if token == written[-1]):
            sizes = range(1, min(_LONGEST_MATCH, len(written), end) + 1)
            size = max(n for n in sizes if source[end - n : end] == written[-n:])
            if size > longest:
                found, longest = source[end : end + _COPIED], size
    return found
