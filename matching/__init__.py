"""Streets, positions and bouts in, swept stretches out."""
