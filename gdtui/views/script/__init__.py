"""What only a run of a user's script shows."""
