"""Runs a stage of cloud-init: in preload.py if the machine was restored, and else as usual."""

import _socket
import posix
import sys

connection = _socket.socket(_socket.AF_UNIX)
try:
    connection.connect("/run/stackyard-preload.sock")
except OSError:
    posix.execv("/usr/bin/cloud-init", ["/usr/bin/cloud-init", *sys.argv[1:]])
streams = b"".join(number.to_bytes(4, sys.byteorder) for number in range(3))
request = " ".join([str(posix.getpid()), *sys.argv[1:]])
connection.sendmsg([request.encode()], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, streams)])
posix._exit(int(connection.recv(1) or b"1"))
