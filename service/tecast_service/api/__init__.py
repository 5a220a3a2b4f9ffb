"""The HTTP API. It only reads."""
