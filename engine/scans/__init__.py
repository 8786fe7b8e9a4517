"""From a scanned mesh to its ears: finding them, and laying the ear model on each."""
