"""Settings and default rule tables."""
