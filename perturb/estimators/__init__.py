"""Ways to share a game's value out among its units. They see masks and values only."""
