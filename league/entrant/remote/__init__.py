"""The client of `league serve`."""
