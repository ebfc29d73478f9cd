"""From a user's marks to tracks, with the segments of them that are in doubt."""
