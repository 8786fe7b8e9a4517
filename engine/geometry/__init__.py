"""Array geometry that knows nothing of photos, networks or Blender."""
