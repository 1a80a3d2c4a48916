"""Signing in, accounts, organisations and settings."""
