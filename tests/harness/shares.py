"""Plays the scheduler's sshare."""
import math
import time

from harness import frames
from harness.frames import raw_record, record

NAN, INF = math.nan, math.inf
PARENT = -2


def row(account, user="", parent="", partition="", shares=1, norm=NAN, level_use=NAN, raw=0,
        use=NAN, factor=NAN, level_fs=NAN):
    return record(9, account, user, partition, parent, shares,
                  *map(float, (norm, level_use, raw, use, factor, level_fs)))


# Under Fair Tree: sci is over its share, and phys, within it, is under its own.
TREE = [
    row("root", shares=-1, norm=0, raw=1000, level_use=1),
    row("idle", "", "root", "", 10, .1, 0, 0, 0, NAN, INF),
    row("idle", "bob", "", "", 1, 1, 0, 0, 0, 1, INF),
    row("sci", "", "root", "", 40, .4, .8, 800, .8, NAN, .5),
    row("flat", "", "sci", "", PARENT, .4, .75, 600, .6),
    row("flat", "carol", "", "", 1, .25, .75, 600, .6, .3, .333333),
    row("deep", "", "flat", "", 1, .25, 0, 0, 0, NAN, INF),
    row("phys", "", "sci", "", 2, .5, .25, 200, .2, NAN, 2),
    row("phys", "alice", "", "", 1, .5, .75, 150, .15, .4, .666667),
    row("phys", "alice", "", "long", 1, .5, .25, 50, .05, .5, 2),
    row("phys", "bob", "", "", PARENT, .5, 0, 0, 0, .6),
    row("zero", "", "sci", "", 0, 0, 0, 0, 0, NAN, 0),
    row("new", "", "root", "", 10, .1, 0, 0, NAN, NAN, 0),
    row("vision", "", "root", "", 40, .4, .2, 200, .2, NAN, 2),
    row("vision", "alice", "", "", 1, 1, 1, 200, .2, .8, 1),
]


def tell(hub, rows=TREE, **settings):
    settings = {"PrivateData": "none", "PriorityType": "priority/multifactor", **settings}
    now = round(time.time() * 1000)
    body = record(1, 16 | 64, now, 0) + b"".join(record(7, *pair) for pair in settings.items())
    hub.push(frames.seal(record(1, next(frames.streams), 0, now, 1000, "")
                         + raw_record(6, body + b"".join(rows))), who="scheduler")
