"""What launch.sh starts. It is short because it is compiled on every run, and any Python can read it."""

import os
import sys

if __name__ == "__main__":
    if sys.hexversion < 0x030B0000:
        sys.exit("hookrack needs Python 3.11 or newer.")
    sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.dirname(os.path.realpath(__file__)))))
    from cli.wiring.starting import start

    start(sys.argv[1:])
