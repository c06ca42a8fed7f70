"""What runs in the user's Python, beside their script.

It needs Python 3.9 and the standard library, uses NumPy only if the script does, and imports nothing else of gdtui.
"""
