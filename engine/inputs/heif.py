"""Lets Pillow open HEIF files."""

from ..platforms import offer_unmoved_dlls


def register_heif_opener() -> None:
    offer_unmoved_dlls("pi_heif")
    import pi_heif

    pi_heif.register_heif_opener()
