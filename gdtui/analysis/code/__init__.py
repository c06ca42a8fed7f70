"""A learner's own code: loading it, naming its mistakes, and stepping with its gradient."""
