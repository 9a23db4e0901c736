"""Finding the facts for a question, and saying why they were found."""
