"""IONEX 1.0, as it is really written and as other programs read it."""
