"""Heads: finding the face in a 3D model, and joining an ear to it."""
