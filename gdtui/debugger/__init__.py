"""The command language, and the work that it acts on."""
