"""What the tests need to know about the differences between operating systems."""

import signal
import sys

import pytest

WINDOWS = sys.platform == "win32"
#: The return code of a process that ``Popen.kill`` has ended.
KILLED = 1 if WINDOWS else -signal.SIGKILL

posix = pytest.mark.skipif(WINDOWS, reason="Windows has no fork, POSIX signals or resource limits")
linux = pytest.mark.skipif(sys.platform != "linux", reason="It needs /proc or /dev of Linux")
