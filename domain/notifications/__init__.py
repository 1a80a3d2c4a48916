"""Messages to people, and their deliveries over outside channels."""
