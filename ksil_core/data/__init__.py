"""From a user's table to a clean matrix, and the lesson data."""
