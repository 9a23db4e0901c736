"""What turns a question and facts into an answer."""
