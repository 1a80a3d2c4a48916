"""One inbox for every line: work that waits for a person."""
