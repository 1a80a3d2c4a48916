"""Reading contracts, against stock PaddleOCR."""
