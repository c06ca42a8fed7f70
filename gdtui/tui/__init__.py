"""The full-screen debugger."""
