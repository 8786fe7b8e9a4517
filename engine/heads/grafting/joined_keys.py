"""The shape keys of a head after an ear is grafted to it. Both the head's keys and the ear's go on working."""

from collections.abc import Collection
from itertools import chain, count

import numpy as np

from ...ear.ear import KEY_NAMES, Ear
from ...ear.shape_keys import ShapeKeys
from ...geometry.arrays import Array
from ...geometry.camera import Side
from ...geometry.transforms import transformed
from .graft import Graft


def unused_suffix(key_names: Collection[str], side: Side) -> str:
    """Find an ending that sets an ear's keys apart from the head's, which may include an earlier ear's."""
    suffixes = chain(["", f" {side[0].upper()}"], (f" {number}" for number in count(2)))
    return next(suffix for suffix in suffixes if not any(name + suffix in key_names for name in KEY_NAMES))


def joined_keys(head: ShapeKeys, ear: Ear, joint: Graft, to_head: Array, suffix: str) -> ShapeKeys:
    """The keys of the head's vertices, followed by the graft's new ones.

    The 4 x 4 `to_head` goes from the ear's model frame to the coordinates of `head`. The ear's keys end in `suffix`.
    If the head has those already, from the ear on its other side, the two ears share them.
    """
    shown = np.vstack([head.mixed(), transformed(joint.vertices, to_head)])
    new = slice(len(head.basis), None)
    values = dict(head.values)

    # The head's own keys carry the ear along with the border of the opening.
    offsets = {}
    for name, offset in head.offsets.items():
        offsets[name] = np.vstack([offset, joint.from_border @ offset[joint.border]])

    linear = to_head[:3, :3].T
    ear_keys = zip(KEY_NAMES, ear.key_values[: len(KEY_NAMES)], joint.keys, joint.nearby_keys, strict=True)
    for name, value, new_moves, nearby_moves in ear_keys:
        offset = offsets.setdefault(name + suffix, np.zeros_like(shown, np.float32))
        offset[new] = new_moves @ linear
        offset[joint.nearby] += nearby_moves @ linear
        values[name + suffix] = value
    return ShapeKeys.showing(shown, offsets, values)
