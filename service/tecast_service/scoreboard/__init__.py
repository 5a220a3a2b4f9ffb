"""The scoreboard, from the catalogue's error sums. The pipeline keeps it, and the API reads it."""
