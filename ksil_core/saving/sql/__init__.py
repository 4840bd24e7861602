"""Write a saved clustering as one SELECT, for DuckDB, SQLite or PostgreSQL."""
