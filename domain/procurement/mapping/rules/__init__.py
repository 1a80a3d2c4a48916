"""What the tables hold, and how a contract is looked up in them."""
