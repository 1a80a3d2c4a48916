"""The site's versioned tables, from a contract's words to the codes of its systems."""
