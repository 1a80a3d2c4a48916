"""Whole statement cycles, beside a bare loop that renders the same PDFs."""
