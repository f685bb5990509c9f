"""`python -m purtree`."""

import sys

from purtree.cli import main

if __name__ == "__main__":
    sys.exit(main())
