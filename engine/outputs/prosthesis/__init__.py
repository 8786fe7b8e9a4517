"""An ear prosthesis: `mirroring` finds its place on the patient, and `body` fits it to the `skin` there.

All but `mirroring` works in the prosthesis's model frame, in mm. It is a right ear there, and z points out of the head.
"""
