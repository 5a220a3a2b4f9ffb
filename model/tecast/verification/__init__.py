"""Scores, baselines and the evaluation of a model on a set of days."""
