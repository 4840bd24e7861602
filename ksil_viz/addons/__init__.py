"""One more thing about a clustering each: its settings, its work and what the page gets of it."""
