"""The service around the `tecast` library: archives, catalogue, pipeline, API and commands."""
