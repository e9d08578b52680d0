"""Stands in for a hub that is slow to give some answers, by holding them back."""
import http.server
import json
import threading


class Relay(http.server.ThreadingHTTPServer):
    """A request whose path has the word waits for let_go, and is then answered by the hub."""

    def __init__(self, hub, word):
        self.let_go = threading.Event()
        self.held = []
        relay = self

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                if word in self.path:
                    relay.held.append(self.path)
                    relay.let_go.wait()
                status, answer = hub.request(
                    "GET", self.path, who=None,
                    headers={"Authorization": self.headers["Authorization"]})
                self.send_response(status)
                self.end_headers()
                self.wfile.write(json.dumps(answer).encode())

        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.05,)).start()

    def __exit__(self, *_):
        self.let_go.set()
        self.shutdown()
        self.server_close()
