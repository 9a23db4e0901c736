"""The chat checker: a chat model proposes the verdicts, and we confirm what can be confirmed."""
