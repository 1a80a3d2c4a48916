"""Places and distances, for the lines that send people to addresses. It knows no line."""
