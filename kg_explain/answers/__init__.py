"""All reading of answers: claims, the checker, equivalence, refusals, citations, correctness."""
