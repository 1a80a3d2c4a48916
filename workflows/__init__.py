"""Temporal workflows: order, waits, deadlines and retries."""
