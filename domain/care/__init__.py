"""Home care: clients, plans and visits."""
