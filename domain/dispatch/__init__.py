"""Who can be sent to an address, in what order, and when they will arrive. It knows no line."""
