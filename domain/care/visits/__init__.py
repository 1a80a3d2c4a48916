"""Work orders: one visit each, from dispatch to the family's acceptance."""
