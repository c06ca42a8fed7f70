"""The views that `view` chooses among. Each module here adds its own with `@view`."""
