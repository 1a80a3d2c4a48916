"""Files come in, and become jobs or join them."""
