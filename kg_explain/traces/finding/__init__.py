"""Finding the evidence in a prompt that came with no list of it."""
