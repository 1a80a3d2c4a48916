"""Tenants, organisations, users, roles and data scope."""
