"""`python -m kg_explain` is the `kg-explain` command."""

from kg_explain.cli import main

main()
