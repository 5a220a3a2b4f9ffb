"""Ingest -> issue -> verify, and the scheduler that keeps them going."""
