"""Run a command, and print its exit status, seconds, CPU seconds and peak bytes. Its own output goes to stderr.

A child's peak memory starts from its parent's, so commands are started from this small process.
"""

import os
import sys
import time

start = time.perf_counter()
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=[(os.POSIX_SPAWN_DUP2, 2, 1)])
_, status, usage = os.wait4(child, 0)
seconds = time.perf_counter() - start
peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(os.waitstatus_to_exitcode(status), seconds, usage.ru_utime + usage.ru_stime, peak)
