"""Each Python process that a test starts imports this file, whose folder is on PYTHONPATH.

Those processes are short, and would spend a quarter of their time looking for garbage while they import and exit.
"""

import atexit
import gc

gc.set_threshold(50_000)
atexit.register(gc.freeze)
