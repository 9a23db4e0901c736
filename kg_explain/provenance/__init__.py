"""Whether facts are sound: against their passages, each other and their query."""
