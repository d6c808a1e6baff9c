"""The default recipe: its features, its members and its change detector."""
