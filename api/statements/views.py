"""What the JSON routes answer. Amounts are in fen."""
