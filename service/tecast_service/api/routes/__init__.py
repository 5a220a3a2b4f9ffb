"""Routes only translate between HTTP and `queries`."""
