"""Writes an ear to files."""
