"""Making a head for Mesh2HRTF."""
