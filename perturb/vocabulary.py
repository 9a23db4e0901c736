"""The fixed sets of names that the methods and the stored document share."""

from typing import Literal

ProofVerdict = Literal["grounded", "shortcut", "memory", "abstained", "unstable", "undetermined"]
"""The verdicts that testing can give an answer that is judged as one."""
Level = Literal["edge", "node", "path", "relation", "source"]
Method = Literal["adaptive", "kernel-shap", "pmcshap", "contextcite", "leave-one-out"]
Status = Literal["exact", "estimated", "cut_short"]
"""How far a figure can be trusted. `cut_short` means that the budget ended first."""
Minimality = Literal["minimum", "1-minimal", "cut_short"]
"""No smaller set works; no single fact can be spared; or the budget ended before either."""
HopOutcome = Literal["followed", "ignored", "unclear"]
Condition = Literal["kept", "removed", "swapped"]
EditKind = Literal["mask_node", "mask_relation", "reverse", "swap", "rename", "add", "merge"]
PredicateKind = Literal["same", "is", "contains", "pattern", "callable"]
InteractionKind = Literal["complements", "substitutes", "independent"]
