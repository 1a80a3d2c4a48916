"""The trial that a new RPA platform's bot must pass before it is given real work."""
