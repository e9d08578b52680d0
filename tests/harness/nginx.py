"""A real nginx on loopback, with all of its files in one folder."""
from harness.process import Daemon, free_port, run, wait_for


class Nginx(Daemon):
    """Its https has a certificate that nobody has signed."""

    def __init__(self, folder, scheme="https"):
        super().__init__(folder / "nginx.log")
        self.folder = folder
        self.port = free_port()
        self.url = f"{scheme}://127.0.0.1:{self.port}"
        self.mode = "ssl" if scheme == "https" else ""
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
                    listen 127.0.0.1:{self.port} {self.mode};
                    ssl_certificate nginx.crt; ssl_certificate_key nginx.key;
                    {locations}
                }}
            }}""")
        self.launch(["nginx", "-e", "stderr", "-p", self.folder, "-c", "nginx.conf"])
        wait_for(lambda: (self.folder / "nginx.pid").exists() or self.process.poll() is not None)
        assert self.process.poll() is None, self.log
        return self
