"""One module for each part of a model that is learnt."""
