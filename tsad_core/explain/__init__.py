"""Why the score was high: facts in the sensors' own units, a sentence, look-alikes and drift."""
