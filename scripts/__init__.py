"""What `build.py` runs, and the scripts that make the pictures in the docs."""
