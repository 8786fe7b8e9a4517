"""Making a prosthesis."""
