"""The record of reclaiming in Chromium. The jobs are written, and Slurm's commands stand-ins."""
from harness.browser import browse
from harness.receivers import Mailbox
from harness.reclaiming import Site


def test_reclaims(tmp_path):
    with Mailbox() as mailbox:
        site = Site(tmp_path, mailbox)
        site.add(1, name="<b>nap</b>")
        site.add(2, name="jupyter", user_id=1002, user_name="bob")
        site.hold_scancel()
        try:
            site.start()
            site.obey(1)
            site.entry(1, "cancelled")
            site.entry(2, "spared")
            site.hub.token("bob")
            browse("reclaims.mjs", url=site.hub.url, tokens=site.hub.tokens)
        finally:
            site.stop()
