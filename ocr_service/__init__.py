"""Reads scanned purchase contracts with PaddleOCR, and says which values a person must check."""
