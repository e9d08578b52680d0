"""Settings files and command lines."""

import pytest

from harness.process import BUILD, run


def hub_with(tmp_path, text, status=1):
    path = tmp_path / "sweat.conf"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return run([BUILD / "sweat-hub", "--config", path, "--data", tmp_path / "data"], status).stderr


@pytest.mark.parametrize("text, message", [
    ("[hub]\nlisten = a\nlisen = b\n", "sweat.conf:3: [hub] has no setting 'lisen'"),
    ("listen = a\n", "sweat.conf:1: 'listen' comes before any [section]"),
    ("[hub]\n\njust words\n", "sweat.conf:3: expected [section] or key = value"),
    ("[hub]\ntls = maybe\n", "[hub] tls: 'maybe' is not auto, on or off"),
    ("[hub]\ndata =\n", "[hub] data: it cannot be empty"),
    ("[access]\nmunge = auto\n", "is not yes or no"),
    ("[retention]\n10s = 5m\n", "'5m' is not a duration from 1h to forever"),
    ("[retention]\n10s = 7 days\n", "'7 days' is not a duration"),
    ("[agent]\ninterval = 3s\n", "is not 1s, 2s, 5s or 10s"),
    ("[agent]\nspool_limit = lots\n", "is not a size from 64K to 1T"),
    ("[slurm]\npoll = on\npoll = off\n", "sweat.conf:3: [slurm] poll was already set on line 2"),
    ("[access]\nadmins = " + "x" * 300, "sweat.conf:2: the line is longer than"),
    ("[hub]\n".encode("utf-16"), "not UTF-8"),
])
def test_a_bad_setting_is_named_and_nothing_is_made(tmp_path, text, message):
    assert message in hub_with(tmp_path, text)
    assert not (tmp_path / "data").exists()


def test_a_file_as_people_write_it_and_what_wins_over_it(hub, tmp_path):
    path = tmp_path / "client.conf"
    path.write_bytes((f"\ufeff# {'long ' * 100}\r[client]\r\n  hub =\xa0\"{hub.url}/\"  # ours\r\n"
                      f"\ttoken_file={hub.data}/admin.token ; secret").encode())
    status = [BUILD / "sweat", "status", "--config", path]
    assert "admin role" in run(status).stdout
    assert "user role" in run(status, SWEAT_TOKEN=hub.token("alice")).stdout
    assert "cannot reach" in run(status, 1, SWEAT_HUB="http://127.0.0.1:1").stderr
    assert "admin role" in run(
        [BUILD / "sweat", "--hub", hub.url, "status", "--token-file", hub.data / "admin.token"],
        SWEAT_HUB="http://127.0.0.1:1", SWEAT_TOKEN="wrong").stdout


@pytest.mark.parametrize("words, status, message", [
    ("sweat --hlep", 2, "did you mean '--help'"),
    ("sweat frobnicate", 2, "unknown command 'frobnicate'"),
    ("sweat token", 2, "token add"),
    ("sweat job", 2, "ID is missing"),
    ("sweat job 1 2", 2, "unexpected argument '2'"),
    ("sweat jobs --colour", 2, "unknown option --colour"),
    ("sweat jobs --user", 2, "--user needs a value"),
    ("sweat jobs --json --csv", 2, "not both"),
    ("sweat jobs --config /nowhere", 1, "cannot read /nowhere"),
    ("sweat jobs --hub hub:8370", 1, "not a hub's URL"),
    ("sweat jobs --token-file /dev/null", 1, "does not hold a token"),
    ("sweat-hub --tls sometimes", 2, "--tls: 'sometimes'"),
    ("sweat-hub --data {0} --listen 8370", 1, "HOST:PORT"),
    ("sweat-hub --data /dev/null/x --listen 127.0.0.1:0", 1, "cannot make the folder"),
    ("sweat-agent --node a/b", 1, "not a node's name"),
    ("sweat-agent --token-file /nowhere", 1, "cannot read /nowhere"),
    ("sweat-agent --spool {0} --sysroot /nowhere", 1, "system root"),
])
def test_mistakes_on_the_command_line(tmp_path, words, status, message):
    program, *rest = words.format(tmp_path / "folder").split()
    result = run([BUILD / program, *rest], status)
    assert message in result.stderr and result.stdout == ""


def test_an_admin_who_does_not_exist_is_pointed_out(new_hub):
    hub = new_hub.start(access={"admins": "root, no-such-user"})
    assert hub.log.count("there is no user") == 1 and "no user no-such-user" in hub.log
