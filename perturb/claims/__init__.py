"""Testing many claims in shared runs, and what each fact is owed for them."""
