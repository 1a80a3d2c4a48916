"""A folder per subject: pure rules, tables, actions and queries."""
