"""Builds ears in the scene, out of plain Blender data that needs no extension."""
