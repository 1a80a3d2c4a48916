"""Send records: where they stand, what they say, and the batches that carry them out."""
