"""What the entries of `install --fast` start. It is short because a script is compiled on every run."""

import gc
import os
import sys

if __name__ == "__main__":
    # The process lives for milliseconds, so collecting garbage and taking modules apart are wasted work.
    gc.disable()
    sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.dirname(os.path.realpath(__file__)))))
    from cli.wiring.one_process import run_together

    status = run_together(sys.argv[1:])
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)
