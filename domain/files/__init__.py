"""What is known of each stored file, and who looked at it."""
