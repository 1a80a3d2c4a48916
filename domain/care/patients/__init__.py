"""The people who are cared for, and their relatives."""
