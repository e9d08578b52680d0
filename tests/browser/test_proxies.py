"""Logging in and out in Chromium: directly, and through nginx, which also stands in for Open
OnDemand."""
import contextlib
import re
from urllib.parse import urlsplit

from harness.browser import browse
from harness.hub import Hub
from harness.nginx import Nginx
from harness.process import ROOT

SECRET = "0123456789abcdef" * 2

# As Open OnDemand has them: /node keeps its prefix, /rnode strips it, and neither adds a slash.
ONDEMAND = r"""
    location ~ ^/node/n1/8370 {
        proxy_pass HUB;
        proxy_set_header X-Forwarded-User root;
    }
    location ~ ^/rnode/n1/8370 {
        rewrite ^/rnode/n1/8370/?(.*) /$1 break;
        proxy_pass HUB;
        proxy_set_header X-Forwarded-User root;
    }
    location = /logout { default_type text/plain; return 200 "Signed out of the site"; }
"""


def documented_location(folder, hub):
    """The example of docs/deploy.md, with this test's addresses and files."""
    text = re.search(r"```nginx\n(.*?)```", (ROOT / "docs" / "deploy.md").read_text(), re.S)[1]
    (folder / "users").write_text("bob:{PLAIN}password\n")
    for theirs, ours in (("https://monitor.example.org:8370", hub.url), ("SECRET", SECRET),
                         ("/etc/nginx/users", folder / "users"),
                         ("/etc/nginx/sweat.crt", hub.data / "tls.crt")):
        assert theirs in text
        text = text.replace(theirs, str(ours))
    return text


def test_logins(tmp_path):
    for name in ("first", "second", "sso"):
        (tmp_path / name).mkdir()
    (tmp_path / "secret").write_text(SECRET)
    (tmp_path / "secret").chmod(0o600)
    nginx = Nginx(tmp_path)
    first, second, sso = (Hub(tmp_path / name) for name in ("first", "second", "sso"))
    with contextlib.ExitStack() as stack:
        for server in (first, second, sso, nginx):
            stack.callback(server.stop)
        first.start()
        second.start(web={"url": f"{nginx.url}/node/n1/8370"})
        sso.start(hub={"tls": "on"}, web={
            "url": f"{nginx.url}/sweat", "sso_proxies": "127.0.0.1",
            "sso_secret_file": tmp_path / "secret", "sso_logout_url": "/logout"})
        nginx.start(ONDEMAND.replace("HUB", second.url) + documented_location(tmp_path, sso))

        def link(hub, who):
            return hub.cli("web", who=who).stdout.strip()
        links = {who: urlsplit(link(second, who)).fragment for who in ("carol", "dave", "erin")}
        browse("login.mjs", portal=nginx.url, first=first.url, second=second.url,
               alice=link(first, "alice"), links=links)
    assert "login=" not in (tmp_path / "access.log").read_text()
