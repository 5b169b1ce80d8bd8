"""Runs commands in a virtual machine for its container, and says which ports it listens on.

It runs on the system's own Python, 3.6 or later. load-agent.py gives it `port` and `lines`. The messages are in
src/machine/messages.ts.
"""

import base64, fcntl, json, os, pty, queue, select, socket, struct, subprocess, termios, threading, time

CHUNK_BYTES = 24 * 1024
# So many chunks of one command's output may be on their way, so that one whose reader stalls holds up no other.
WINDOW = 8
RNDRESEEDCRNG = 0x5207
ENVIRONMENT = {
    "HOME": "/root",
    "PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:/opt/aws/bin",
    "AWS_CA_BUNDLE": "/etc/stackyard/ca-bundle.pem",
    "REQUESTS_CA_BUNDLE": "/etc/stackyard/ca-bundle.pem",
}
# The kernel spares the agent when memory runs out, and must not spare what it starts.
WRAPPER = ["/bin/sh", "-c", 'echo 0 >/proc/self/oom_score_adj; exec "$@"', "stackyard"]

sending = threading.Lock()
commands = {}


def write_all(descriptor, data):
    while data:
        data = data[os.write(descriptor, data) :]


def send(**message):
    with sending:
        write_all(port, json.dumps(message).encode() + b"\n")


def in_background(work):
    threading.Thread(target=work, daemon=True).start()


class Command:
    def __init__(self, id, command, terminal):
        self.id, self.terminal = id, None
        self.inputs, self.window, self.detached = queue.Queue(), threading.Semaphore(WINDOW), False
        environment = dict(ENVIRONMENT)
        if terminal:
            self.terminal, slave = pty.openpty()
            self.resize(terminal)
            environment.update(TERM=terminal["name"], LANG="C.UTF-8")
            self.stdin, self.outputs, theirs = os.dup(self.terminal), {self.terminal: "stdout"}, [slave] * 3
        else:
            (reader, self.stdin), (stdout, out), (stderr, err) = os.pipe(), os.pipe(), os.pipe()
            self.outputs, theirs = {stdout: "stdout", stderr: "stderr"}, [reader, out, err]
        # With no locale, Python 3.6 would encode the arguments as ASCII.
        words = [word.encode() for word in WRAPPER + command]
        take_terminal = (lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0)) if terminal else None
        try:
            self.process = subprocess.Popen(
                words, stdin=theirs[0], stdout=theirs[1], stderr=theirs[2], cwd="/", env=environment,
                start_new_session=True, preexec_fn=take_terminal,
            )
        finally:
            for descriptor in set(theirs):
                os.close(descriptor)
        self.ended, self.ending = os.pipe()

    def start(self):
        for work in (self.copy_input, self.copy_output, self.wait):
            in_background(work)

    def resize(self, size):
        if self.terminal is not None:
            fcntl.ioctl(self.terminal, termios.TIOCSWINSZ, struct.pack("4H", size["rows"], size["columns"], 0, 0))

    def wait(self):
        self.process.wait()
        os.close(self.ending)

    def copy_input(self):
        for data in iter(self.inputs.get, None):
            try:
                write_all(self.stdin, base64.b64decode(data))
            except OSError:
                pass
            send(kind="taken", id=self.id)
        os.close(self.stdin)

    def copy_output(self):
        """Ends with the process and what it has written, though a daemon that it started may hold the pipes."""
        streams, chunks_left = dict(self.outputs), 64
        while chunks_left:
            ready = select.select([self.ended, *streams], [], [])[0]
            if ready == [self.ended]:
                break
            chunks_left -= self.ended in ready
            for descriptor in set(ready) & set(streams):
                if not self.copy_chunk(descriptor):
                    del streams[descriptor]
        status = self.process.returncode
        self.terminal = None
        del commands[self.id]
        self.inputs.put(None)
        for descriptor in [self.ended, *self.outputs]:
            os.close(descriptor)
        send(kind="exit", id=self.id, status=128 - status if status < 0 else status)

    def copy_chunk(self, descriptor):
        try:
            data = os.read(descriptor, CHUNK_BYTES)
        except OSError:
            return False
        if data and not self.detached:
            self.window.acquire()
            send(kind="output", id=self.id, stream=self.outputs[descriptor], data=base64.b64encode(data).decode())
        return bool(data)

    def hear(self, message):
        kind = message["kind"]
        if kind == "input":
            self.inputs.put(message["data"])
        elif kind == "resize":
            self.resize(message)
        if kind == "detach":
            self.detached = True
        if kind in ("taken", "detach"):
            self.window.release()
        if kind in ("end-input", "detach"):
            self.inputs.put(None)


def start(message):
    try:
        command = Command(message["id"], message["command"], message.get("terminal"))
    except (OSError, ValueError) as error:
        send(kind="output", id=message["id"], stream="stderr", data=base64.b64encode(b"%a\n" % error).decode())
        return send(kind="exit", id=message["id"], status=126)
    commands[message["id"]] = command
    command.start()


def reseed(message):
    """A restored machine has the random numbers of the one that was saved."""
    with open("/dev/urandom", "wb", buffering=0) as random:
        random.write(base64.b64decode(message["seed"]))
        try:
            fcntl.ioctl(random, RNDRESEEDCRNG)
        except OSError:
            # Only a user's own kernel is too old for it, and that is never restored.
            pass


def listening_ports():
    ports = set()
    for table in filter(os.path.exists, ("/proc/net/tcp", "/proc/net/tcp6")):
        with open(table) as rows:
            for address, _, state in (row.split()[1:4] for row in rows):
                host, _, number = address.partition(":")
                is_loopback = host == "0" * 24 + "01000000" or (len(host) == 8 and host.endswith("7F"))
                if state == "0A" and not is_loopback:
                    ports.add(int(number, 16))
    return sorted(ports)


def report_ports():
    reported = []
    while True:
        ports = listening_ports()
        if ports != reported:
            send(kind="ports", ports=ports)
        reported = ports
        time.sleep(1)


def release_boot(message):
    time.clock_settime(time.CLOCK_REALTIME, message["now"] / 1000)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.sendto(b"READY=1", os.environ["NOTIFY_SOCKET"].replace("@", "\0"))
    in_background(report_ports)


for line in lines:
    message = json.loads(line.decode())
    command = commands.get(message.get("id"))
    if command:
        command.hear(message)
    elif message["kind"] == "start":
        start(message)
    elif message["kind"] == "seed":
        reseed(message)
    elif message["kind"] == "release":
        release_boot(message)
