"""NanoTrack, the network behind the `neural` preset: its files, and running it on patches."""
