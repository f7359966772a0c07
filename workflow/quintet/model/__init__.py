"""The model to take away: refitting, saving and predicting."""
