"""Samples in, bouts out. Nothing here knows of Django. docs/method.md describes the method."""
