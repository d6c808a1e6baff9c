"""The street network, beats, passes and service reports."""
