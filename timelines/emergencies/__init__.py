"""Calls for help, reported falls and impacts: opening them, and telling people until someone answers."""
