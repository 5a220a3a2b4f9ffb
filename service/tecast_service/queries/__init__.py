"""Answers from the catalogue, for the API and the commands alike."""
