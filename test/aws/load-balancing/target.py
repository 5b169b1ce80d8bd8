"""A target for load balancers, which says who it is and what it was sent."""
import http.server, json, os, socket, sys, threading, time

NAME = sys.argv[1]


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        if self.headers.get("Upgrade") == "websocket":
            return self.shout()
        if self.path == "/hang-up":
            self.close_connection = True
            return
        if self.path.startswith("/held/"):
            gate = "/tmp/" + self.path.split("/")[2]
            open(gate + ".reached", "w").close()
            while not os.path.exists(gate):
                time.sleep(0.05)
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = json.dumps({"name": NAME, "path": self.path, "headers": headers, "sent": sent}).encode()
        failing = self.path == "/missing" or (self.path == "/health" and os.path.exists("/tmp/sick"))
        self.send_response(404 if failing else 200)
        if self.path == "/login":
            self.send_header("Set-Cookie", "session=1")
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def shout(self):
        self.wfile.write(b"HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n")
        self.wfile.write(self.rfile.readline().upper())
        self.close_connection = True

    def log_message(self, *_):
        pass


def answer_datagrams():
    udp = socket.socket(type=socket.SOCK_DGRAM)
    udp.bind(("", 8080))
    while True:
        datagram, client = udp.recvfrom(100)
        udp.sendto(datagram.upper(), client)


threading.Thread(target=answer_datagrams).start()
http.server.ThreadingHTTPServer.request_queue_size = 128
http.server.ThreadingHTTPServer(("", 8080), Handler).serve_forever()
