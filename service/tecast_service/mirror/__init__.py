"""A client of the API that keeps a folder of IONEX files current."""
