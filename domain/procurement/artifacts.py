"""The files that belong to a job."""
