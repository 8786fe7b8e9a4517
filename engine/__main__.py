"""`python -m hera_engine` is `hera`, in the form that torchrun can start."""

import sys

from .commands.main import main

if __name__ == "__main__":
    sys.exit(main())
