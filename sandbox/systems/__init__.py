"""The customer's own systems. Like the real ones, they make a new document for every form submitted."""
