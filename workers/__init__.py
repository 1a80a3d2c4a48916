"""Long-running processes: the Temporal worker, the outbox relay and the intake watcher."""
