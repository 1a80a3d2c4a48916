"""Pure rules: the nodes, the lifecycles, a contract's fields and the forms put to people."""
