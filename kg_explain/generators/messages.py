"""The turns of a chat."""

from typing import Any, NamedTuple


class Message(NamedTuple):
    """One turn of a chat. A model with no chat template reads the contents joined."""

    role: str
    content: str

    def to_request(self) -> dict[str, Any]:
        """The turn as a chat request holds it."""
        return self._asdict()


Messages = tuple[Message, ...]
