"""Whether other answers still make some claims."""

from collections.abc import Sequence

from kg_explain.answers.reader import Reader
from perturb.claims.tally import Sighting


class Recurrence:
    """All the claims are checked against an answer at once, which takes one batch or request."""

    def __init__(self, reader: Reader, statements: Sequence[str] = ()) -> None:
        self._reader, self._statements = reader, list(statements)

    def made(self, statement: str, answer: str) -> Sighting:
        """Whether the answer makes the claim, and in which words."""
        asked = self._statements if statement in self._statements else [statement]
        finding = self._reader.made_in(answer, asked)[asked.index(statement)]
        said = " … ".join(dict.fromkeys(part[0].quote or part[0].text for part in finding.parts))
        return Sighting(finding.holds, said or None)
