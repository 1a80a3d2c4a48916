"""The write path, money, time and errors."""
