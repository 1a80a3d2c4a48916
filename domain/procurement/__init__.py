"""Procurement contracts: from a scan to an M5 order."""
