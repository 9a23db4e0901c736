"""The game: facts, the units over them, the oracle that answers, and the budget."""
