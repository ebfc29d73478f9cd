"""What solving, finding and projects share: footage, its cuts, tracks, and the way through frames."""
