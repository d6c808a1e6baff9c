"""Scoring a model against labels, and setting methods side by side."""
