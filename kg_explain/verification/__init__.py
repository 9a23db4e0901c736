"""Running a document's claims again, past every cache."""
