"""All reading of answers. `reader` is the way in, and `checkers` decide."""
