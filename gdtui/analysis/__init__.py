"""What can be said about a descent: its forecast, its faults, and scikit-learn's answer."""
