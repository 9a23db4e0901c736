"""The English words that carry no topic."""


def _listed(text: str) -> frozenset[str]:
    return frozenset(text.split())


ARTICLES = _listed("a an the")
AUXILIARIES = _listed(
    "am is are was were be been being has have had do does did can could will would may might "
    "must shall should"
)
PRONOUNS = _listed("he she it they him her them his its their")
NEGATIONS = _listed("no not never cannot neither nor none nothing nobody without")
FUNCTION_WORDS = _listed(
    "about all also although among and any as at because between both but by during each for from "
    "here how however i if in into me my of on one or other our s since so some such than that "
    "then there these this those though through to us we well what when where whether which while "
    "who whom whose why with within you your"
).union(ARTICLES, AUXILIARIES, PRONOUNS)
"""The closed classes, less the words that can change a claim, such as "before" and "not"."""
DETERMINERS = ARTICLES | _listed(
    "all any both each every many other same some that these this those what which whose"
)
QUESTION_STOP_WORDS = (FUNCTION_WORDS | DETERMINERS).union(
    _listed("after before give hers know list much name no not over please show t tell under up")
) - _listed("may one well")
"""For finding names in a question: also how people ask, but not what is often a name or in one."""
