"""JSON routes, callbacks, phone pages and the console."""
