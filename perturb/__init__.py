"""What happens to an answer when its facts change. Internal: import `kg_explain`."""
