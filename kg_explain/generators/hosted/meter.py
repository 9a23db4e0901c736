"""An upper bound on a prompt's tokens, for a model whose tokenizer we do not have."""

import threading
from collections import Counter, deque

from kg_explain.generators.messages import Messages

# Room for a chat template's role marks and its default system message.
_PER_MESSAGE, _PER_PROMPT = 8, 64
_PROMPTS_KEPT = 16


class TokenMeter:
    """No token is shorter than a byte, so bytes are a bound. It is loose, about fourfold.

    Once the server has counted a prompt, an edit of it costs at most that count and the bytes of
    its new words. An average of tokens per byte would be no bound: digits take far more than prose.
    """

    def __init__(self) -> None:
        self._counted: deque[tuple[Counter[str], int]] = deque(maxlen=_PROMPTS_KEPT)
        self._overhead = _PER_PROMPT
        self._lock = threading.Lock()

    def most(self, prompt: Messages) -> int:
        """The most tokens that the server can count for this prompt."""
        words = _words(prompt)
        with self._lock:
            edits = [tokens + _size(words - known) for known, tokens in self._counted]
            return min([_bytes(prompt) + self._overhead, *edits])

    def record(self, prompt: Messages, tokens: int) -> None:
        """Learn from the server's own count."""
        words = _words(prompt)
        with self._lock:
            if tokens > _bytes(prompt) + self._overhead:
                self._overhead = tokens - _bytes(prompt) // 8
            if not any(words <= known and tokens <= count for known, count in self._counted):
                # Only a count that no earlier prompt accounts for is worth a place.
                self._counted.append((words, tokens))


def _words(prompt: Messages) -> Counter[str]:
    return Counter(word for message in prompt for word in " ".join(message).split())


def _size(words: Counter[str]) -> int:
    return sum((len(word.encode()) + 1) * count for word, count in words.items())


def _bytes(prompt: Messages) -> int:
    return sum(len("".join(message[1:]).encode()) + _PER_MESSAGE for message in prompt)
