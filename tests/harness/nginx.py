"""A real nginx on loopback, with all of its files in one folder."""
import socket

from harness.process import Daemon, run, wait_for


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Nginx(Daemon):
    """It serves https, with a certificate that nobody has signed."""

    def __init__(self, folder):
        super().__init__(folder / "nginx.log")
        self.folder = folder
        self.port = free_port()
        self.url = f"https://127.0.0.1:{self.port}"
        run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
             "-nodes", "-subj", "/CN=portal", "-keyout", folder / "nginx.key",
             "-out", folder / "nginx.crt"])

    def start(self, locations):
        spaces = "".join(f"{kind}_temp_path {self.folder}/{kind};"
                         for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        (self.folder / "nginx.conf").write_text(f"""
            daemon off; master_process off; pid nginx.pid; error_log stderr notice;
            events {{}}
            http {{
                access_log access.log; {spaces}
                server {{
                    listen 127.0.0.1:{self.port} ssl;
                    ssl_certificate nginx.crt; ssl_certificate_key nginx.key;
                    {locations}
                }}
            }}""")
        self.launch(["nginx", "-e", "stderr", "-p", self.folder, "-c", "nginx.conf"])
        wait_for(lambda: (self.folder / "nginx.pid").exists() or self.process.poll() is not None)
        assert self.process.poll() is None, self.log
        return self
