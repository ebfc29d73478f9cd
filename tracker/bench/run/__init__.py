"""Running trackers over sequences, in many processes, and resuming."""
