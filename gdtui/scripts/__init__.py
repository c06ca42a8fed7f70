"""Finding, recording and rerunning the descent in a user's script."""
