"""Reading answers: when two are the same, and what supports each part of one."""
