"""Where the rows come from: a table, a scene of the player or a scenario of the lesson."""
