"""The explanation document: the one record that every view, audit and check reads."""
