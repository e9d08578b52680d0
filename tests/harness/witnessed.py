"""A relay in front of a hub that notes which frames it has acknowledged to an agent."""
import collections
import http.client
import http.server
import threading

from harness import frames
from harness.faults import check_store, covered


class Acknowledgements(http.server.ThreadingHTTPServer):
    """A context manager. An agent takes it for its hub."""

    def __init__(self, hub):
        super().__init__(("127.0.0.1", 0), Passer)
        self.hub, self.data = hub, hub.data
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.frames = {}  # by stream and sequence: the start and length in ms, as they are stored
        self.lock = threading.Lock()
        self.is_open = True

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """The agent has been killed."""

    def newest(self):
        with self.lock:
            return max((start for start, _ in self.frames.values()), default=0) / 1000

    def gaps(self):
        """How many frames are missing before the last of each stream."""
        last = {stream: sequence for stream, sequence in sorted(self.frames)}
        return sum(last.values()) + len(last) - len(self.frames)

    def check(self):
        """Call it once the agent has stopped."""
        with self.lock:
            expected = collections.Counter()
            for start, length in self.frames.values():
                expected[start // 10000 * 10] += length
            found = covered(self.hub, "mem.used", period=10, since="6h")
        assert {at: round(seconds * 1000) for at, seconds in found.items()} == expected != {}
        check_store(self.hub)


class Passer(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        relay = self.server
        body = self.rfile.read(int(self.headers["Content-Length"]))
        with relay.lock:
            try:
                status, answer = self.pass_on(body) if relay.is_open else (502, b"")
            except (OSError, http.client.HTTPException):
                status, answer = 502, b""
            for stream, sequence, start, length, *_ in frames.split(body) if status == 200 else ():
                relay.frames.setdefault((stream, sequence),
                                        (start + int(self.headers["Sweat-Clock-Shift"]), length))
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", len(answer))
        self.end_headers()
        self.wfile.write(answer)

    def pass_on(self, body):
        connection = http.client.HTTPConnection(self.server.hub.url.split("/")[2], timeout=20)
        try:
            connection.request("POST", self.path, body, dict(self.headers))
            response = connection.getresponse()
            return response.status, response.read()
        finally:
            connection.close()

    def log_message(self, *_):
        pass
