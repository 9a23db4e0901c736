"""One view for each analysis: a module named as its section, whose `card` puts it in words."""
