"""Stand-ins for outside systems, a reference bot and the demo."""
