"""The local checker: bind a claim to the facts that it names, then ask an entailment model."""
