"""Asks the machine's container for the agent's source and runs it, so that no disk holds an agent that can grow old."""

# The agent's imports are here so that a saved machine has already made them.
import base64, fcntl, glob, json, os, pty, queue, select, socket, struct, subprocess, termios, threading, time


def open_port():
    while True:
        for name in glob.glob("/sys/class/virtio-ports/*/name"):
            with open(name) as file:
                if file.read().strip() == "stackyard":
                    return os.open("/dev/" + name.split("/")[-2], os.O_RDWR)
        time.sleep(0.1)


port = open_port()
lines = open(port, "rb", closefd=False)
# A machine is saved while this write waits for a listener. The first newline ends what an agent that died had begun.
os.write(port, b'\n{"kind":"hello"}\n')
for line in lines:
    if line.startswith(b'{"kind":"load"'):
        exec(compile(json.loads(line.decode())["source"], "agent.py", "exec"), {"port": port, "lines": lines})
