"""Pure rules about places, and the people who are sent to them."""
