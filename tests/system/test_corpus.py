"""`sweat explain` on real logs of other people's jobs."""
