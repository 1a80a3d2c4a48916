"""The clerk's five questions about one customer and day, answered from the recorded facts."""
