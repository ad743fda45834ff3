"""Random number generators that several backends share."""
