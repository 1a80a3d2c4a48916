"""Customer statements: the ledger, strategies, cycles and frozen statements."""
