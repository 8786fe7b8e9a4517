"""The sub-panel that makes a head for Mesh2HRTF."""
