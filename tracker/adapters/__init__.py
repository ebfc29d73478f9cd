"""Our trackers behind other libraries' interfaces: `opencv`, `dlib`, `got10k` and `trax`."""
