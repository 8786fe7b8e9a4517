"""From a photo to ears: photo, detect, crop, encode, fit, colour."""
