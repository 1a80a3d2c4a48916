"""Uploads and expiring links."""
