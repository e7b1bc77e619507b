"""The operators from which a GA is assembled."""
