"""Shares and the ledger in Chromium, against known input. The cluster is simulated."""
from harness.browser import browse
from harness.frames import ended, job
from harness.hub import hours_ago
from harness.shares import tell

T = hours_ago(3)
ODD_NAMES = ["=1+1", " @SUM(A1)", '-2,"x"', "a;b", "+\tc\u202e", "<img src=x>", "två\nrader"]
CROWD = 3000


def test_shares_and_ledger(new_hub):
    """For an hour Alice works and Bob idles. Each of the others holds a GPU that has no agent."""
    hub = new_hub.start(ledger={"gpu_hour_price": "2", "kwh_price": "0.3", "currency": "EUR"})
    names = ODD_NAMES + [f"crowd{i}" for i in range(CROWD)]
    jobs = [job(1, T, [("n1", 0)], user="alice", account="vision"),
            job(2, T, [("n1", 1)], user="bob", account="phys", name="<b>nap</b>"),
            *(job(3 + i, T, [(f"m{i // 8}", i % 8)], user=name, account="new")
              for i, name in enumerate(names))]
    nodes = [dict(name="n1", gpu_count=2),
             *(dict(name=f"m{i}", gpu_count=8) for i in range(len(names) // 8 + 1))]
    hub.feed("n1", T, T + 3600, lambda at: [{"gpu.util": 95, "gpu.power": 333}, {"gpu.util": 0}])
    hub.poll(T, *jobs, nodes=nodes)
    hub.poll(T + 3600, *(ended(each, T + 3600) for each in jobs), nodes=nodes)
    hub.states(1, {"working": 3600})
    hub.states(2, {"idle": 3600})
    tell(hub)
    hub.token("alice")
    csv = hub.cli("ledger", "--since", T, "--until", T + 3600, "--csv").stdout
    (hub.folder / "ledger.csv").write_text(csv)
    browse("accounts.mjs", url=hub.url, tokens=hub.tokens, start=T, csv=hub.folder / "ledger.csv")
