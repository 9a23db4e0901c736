"""What several steps share at run time: calling the user's code, and fast matrix products."""
