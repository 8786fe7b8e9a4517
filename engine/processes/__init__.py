"""Runs a module of the engine as a process of its own, and talks to it through pipes."""
