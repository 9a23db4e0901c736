"""Counterfactuals, proofs, rules, orders, edits and repair. All need only generated answers."""
