"""Frames in and out: files, image folders, cameras and streams."""
