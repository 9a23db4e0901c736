"""Writers of graph files."""
