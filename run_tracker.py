#!/usr/bin/env python3
"""The command, from a checkout. With no arguments it runs the demo; `--help` lists the rest."""

from tracker.cli import main

if __name__ == "__main__":
    main()
