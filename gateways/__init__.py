"""Thin clients for everything outside this program."""
