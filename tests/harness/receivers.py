"""Real receivers of the hub's messages, on loopback. Each is a context manager."""
import asyncio
import collections
import email
import email.policy
import http.server
import json
import logging
import socket
import ssl
import threading
import urllib.request

from aiosmtpd.smtp import SMTP, AuthResult

from harness.process import Daemon, run, wait_for

Post = collections.namedtuple("Post", "path headers body")


def certificate(folder, name="server", names="IP:127.0.0.1,DNS:localhost"):
    """A server's TLS context, and the file by which a client can trust it."""
    cert, key = folder / f"{name}.crt", folder / f"{name}.key"
    run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
         "-nodes", "-days", "30", "-subj", f"/CN={name}", "-addext", f"subjectAltName={names}",
         "-keyout", key, "-out", cert])
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(cert, key)
    return context, cert


class Receiver:
    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.stop()

    def wait(self, count=1, where=lambda message: True, timeout=40):
        """The messages that meet the condition, once there are that many."""
        def found():
            return [message for message in self.messages if where(message)]
        wait_for(lambda: len(found()) >= count, timeout, f"{count} messages")
        return found()


class Webhook(Receiver):
    """`messages` has the JSON that it accepted, and `posts` every request. `answer` is a function
    of a Post, which gives a status, or a status, headers and a body. It may wait for `stopped`."""

    def __init__(self, answer=lambda post: 200, tls=None, decode=json.loads):
        self.answer = answer
        self.posts, self.messages = [], []
        self.stopped = threading.Event()
        receiver = self

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_POST(self):
                post = Post(self.path, self.headers,
                            decode(self.rfile.read(int(self.headers["Content-Length"]))))
                receiver.posts.append(post)
                reply = receiver.answer(post)
                status, headers, body = (reply, {}, b"") if isinstance(reply, int) else reply
                if status < 300:
                    receiver.messages.append(post.body)
                self.send_response(status)
                for name, value in {"Content-Length": len(body), **headers}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *arguments):
                pass

        self.server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.handle_error = lambda *arguments: None
        if tls:
            self.server.socket = tls.wrap_socket(self.server.socket, server_side=True)
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self.server.server_port}"
        self.channel = f"webhook:{self.url}/hook"
        threading.Thread(target=self.server.serve_forever, args=(0.05,), daemon=True).start()

    def stop(self):
        self.stopped.set()
        self.server.shutdown()
        self.server.server_close()


class Mailbox(Receiver):
    """An SMTP server. Start a hub with mail=mailbox.settings. `messages` are of Python's email
    package, with `recipients` from the envelope, `raw` and `is_encrypted`. tls is off, starttls
    or implicit; the last two need a folder. `refuse` gives an address's SMTP refusal, or None."""

    def __init__(self, folder=None, tls="off", login=None, refuse=lambda address: None):
        self.messages = []
        self.refuse = refuse
        listener = socket.create_server(("127.0.0.1", 0))
        self.settings = {"server": f"127.0.0.1:{listener.getsockname()[1]}", "tls": tls,
                         "from": "sweat@example.org", "domain": "example.org"}
        context = None
        if tls != "off":
            context, self.settings["ca_file"] = certificate(folder, "mail")
        logging.getLogger("mail.log").disabled = True

        def check(server, session, envelope, mechanism, given):
            return AuthResult(success=(given.login.decode(), given.password.decode()) == login,
                              handled=False)

        def session():
            return SMTP(self, hostname="mailbox", loop=self.loop, authenticator=check,
                        tls_context=context if tls == "starttls" else None,
                        auth_required=bool(login), auth_require_tls=tls == "starttls")
        self.loop = asyncio.new_event_loop()
        self.server = self.loop.run_until_complete(self.loop.create_server(
            session, sock=listener, ssl=context if tls == "implicit" else None))
        self.thread = threading.Thread(target=self.loop.run_forever, daemon=True)
        self.thread.start()

    async def handle_RCPT(self, server, session, envelope, address, options):
        refusal = self.refuse(address)
        if not refusal:
            envelope.rcpt_tos.append(address)
        return refusal or "250 OK"

    async def handle_DATA(self, server, session, envelope):
        message = email.message_from_bytes(envelope.content.replace(b"\r\n", b"\n"),
                                           policy=email.policy.default)
        message.recipients, message.raw = envelope.rcpt_tos, envelope.content
        message.is_encrypted = bool(server.transport.get_extra_info("ssl_object"))
        self.messages.append(message)
        return "250 OK"

    def stop(self):
        async def close():
            self.server.close()
            sessions = asyncio.all_tasks() - {asyncio.current_task()}
            for task in sessions:
                task.cancel()
            await asyncio.gather(*sessions, return_exceptions=True)
        asyncio.run_coroutine_threadsafe(close(), self.loop).result()
        self.loop.call_soon_threadsafe(self.loop.stop)
        self.thread.join()
        self.loop.close()


class Alertmanager(Daemon, Receiver):
    """Prometheus's, without its cluster listener. It tells `webhook` of what fires and resolves."""

    def __init__(self, folder, webhook):
        super().__init__(folder / "alertmanager.log")
        self.folder = folder
        self.address = "127.0.0.1:0"
        (folder / "alertmanager.yml").write_text(json.dumps({
            "route": {"receiver": "hook", "group_by": ["..."], "group_wait": "0s",
                      "group_interval": "1s"},
            "receivers": [{"name": "hook", "webhook_configs": [{"url": webhook.url}]}]}))
        self.start()

    def start(self):
        """A second start takes the same port."""
        self.launch(["prometheus-alertmanager", f"--config.file={self.folder}/alertmanager.yml",
                     f"--storage.path={self.folder}/alertmanager", "--cluster.listen-address=",
                     f"--web.listen-address={self.address}"])
        self.address = self.wait_for_log(r'Listening on" address=(\S+)\n').group(1)
        self.url = f"http://{self.address}"

    @property
    def messages(self):
        """The alerts that are active."""
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"{self.url}/api/v2/alerts", timeout=30) as reply:
            return json.load(reply)

    def stop(self):
        if self.process:
            self.kill()


def words(mail):
    """A mail's text on one line, as it was before it was wrapped."""
    return " ".join(mail.get_content().split())
