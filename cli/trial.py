def trial() -> None:
    """Put a new bot through the trial checklist, against the sandbox."""
