"""Facts with their sources, and the stores that hold them. Internal: import `kg_explain`."""
