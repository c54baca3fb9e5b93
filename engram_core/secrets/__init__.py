"""What a secret looks like. `redaction` masks what is found here."""
