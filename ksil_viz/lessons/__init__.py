"""The scenarios that the lesson teaches from."""
