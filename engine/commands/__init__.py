"""The command line, shared by `hera` and `blender -c hera`."""
