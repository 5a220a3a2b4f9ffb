"""Is today unusual? The departure from the 27-day median, and alerts. No official advisory."""
