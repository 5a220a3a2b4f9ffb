"""The database: its tables, and the functions that read and write each."""
