"""A saved document in, a page or terminal view out. Internal: import `kg_explain`."""
