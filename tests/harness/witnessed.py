"""A relay in front of a hub that notes which frames it has acknowledged to an agent."""
import collections
import http.client
import threading
import time
from urllib.parse import urlsplit

from harness import frames
from harness.faults import check_store, covered
from harness.process import wait_for
from harness.prometheus import fetch
from harness.receivers import Webhook


class Acknowledgements(Webhook):
    """An agent takes it for its hub."""

    def __init__(self, hub):
        self.hub, self.data = hub, hub.data
        self.frames = {}  # by stream and sequence: the start and length in ms, as they are stored
        self.lock = threading.Lock()
        self.is_open = True
        super().__init__(self.pass_on, decode=bytes)

    def pass_on(self, post):
        with self.lock:
            if not self.is_open:
                return 502
            try:
                status, text = fetch(urlsplit(self.hub.url).netloc, post.path, "POST",
                                     body=post.body, headers=post.headers)
            except (OSError, http.client.HTTPException):
                return 502
            taken = post.body if status == 200 else b""
            for stream, sequence, start, length, *_ in frames.split(taken):
                self.frames.setdefault((stream, sequence),
                                       (start + int(post.headers["Sweat-Clock-Shift"]), length))
        return status, {"Content-Type": "application/json"}, text.encode()

    def wait_for_delivery(self):
        """Of a frame that starts after now."""
        wait_for(lambda moment=time.time(): self.newest() > moment, what="delivery")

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
