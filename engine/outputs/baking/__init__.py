"""The steps from photos to skin maps, which `outputs.texture` takes in turn."""
