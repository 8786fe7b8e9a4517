"""A three-part mould: the tissue side, a wedge behind the ear, and the cap. Start at `mould`.

All is worked out in the frame of the `Cast`, with the tissue side at the bottom. The cap draws away along +z, the
tissue side along -z, and the wedge backwards and outwards, like a drawer between the two.
"""
