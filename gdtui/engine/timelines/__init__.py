"""The steps of a run: computed by our loop, or recorded from something else."""
