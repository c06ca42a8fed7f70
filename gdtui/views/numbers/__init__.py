"""The panels of numbers, above the plots."""
