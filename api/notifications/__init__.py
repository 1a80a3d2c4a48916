"""In-app messages and deliveries."""
