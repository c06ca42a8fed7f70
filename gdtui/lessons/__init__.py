"""Lesson files, and the walk through one."""
