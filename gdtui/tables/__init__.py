"""From a file or a built-in example to named numeric columns."""
