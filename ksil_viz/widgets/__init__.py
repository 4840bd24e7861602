"""The widgets, one a file, on one thin base."""
