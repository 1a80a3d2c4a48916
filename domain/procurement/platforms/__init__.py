"""RPA platforms: which bot may take which node, and the runs that we start ourselves."""
