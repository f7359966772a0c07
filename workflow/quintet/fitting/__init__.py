"""`quintet fit`: race learners under a time budget, and blend the few that earn a place."""
