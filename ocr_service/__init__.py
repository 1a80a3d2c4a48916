"""PaddleOCR behind HTTP. It knows nothing of the rest."""
