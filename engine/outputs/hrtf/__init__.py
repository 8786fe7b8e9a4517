"""Makes the head that Mesh2HRTF simulates. Start at `head`.

A `BareHead` is a closed head that knows where its ears go: an `average_head` or a `scanned_head`. `joining` puts the
`blocked` ears on it, and `grading` remeshes the whole until it has no `faults`. All lengths are in mm.
"""
