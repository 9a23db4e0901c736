"""How a triple reads in a prompt when its source gave no text."""


def phrase(subject: str, predicate: str, object: str) -> str:
    """Write a triple as a sentence."""
    return f"{subject} {predicate} {object}.".replace("_", " ")
