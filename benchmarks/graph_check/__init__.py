"""How well, and how fast, `kg-explain graph check` finds faults that were planted."""
