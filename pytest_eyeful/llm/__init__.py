"""Model access: our own client, and the gateway through which reviewers call."""
