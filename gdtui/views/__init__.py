"""From data to text and plots."""
