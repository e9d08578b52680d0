"""A job's page, for jobs that the demo lacks. The agents and the scheduler are simulated."""
from harness.browser import browse
from harness.frames import ended, event, job, jobs
from harness.hub import hours_ago

T = hours_ago(3)
MARKUP = "<img src=x onerror=alert(1)>"


def plant(hub):
    """Job 1 has 512 GPUs for 10 minutes. One lags, node n01 is unused, and n00 is silent for the
    second half. Job 3 has no GPU."""
    def util(node, gpu):
        return 0 if node == "n01" else 55 if (node, gpu) == ("n40", 3) else 95
    nodes = [f"n{number:02}" for number in range(64)]
    for node in nodes:
        hub.feed(node, T, T + (300 if node == "n00" else 600),
                 lambda at: [{"gpu.util": util(node, gpu)} for gpu in range(8)])
    hub.feed("c1", T, T + 600, lambda at: [], lambda at: {"cpu.util": 12},
             lambda at: jobs((3, {"job.cpu_used": 3.5, "job.cpu_count": 4})))
    hub.feed("a1", T, T + 600, lambda at: [{"gpu.util": util} for util in (90, 90, 0)],
             extra=lambda at: event(T + at, code=48, uuid="GPU-a1-0") * (at == 400))
    large = job(1, T, [(node, gpu) for node in nodes for gpu in range(8)], nodes="n[00-63]",
                name=MARKUP)
    first = job(2, T, [("a1", 0)])
    tasks = [job(10 + task, T, [("a1", task)], array_id=10, array_task=task) for task in (1, 2)]
    plain = job(3, T, nodes="c1", cpu_count=4)
    hub.poll(T + 200, large, first, plain, *tasks)
    hub.poll(T + 600, large, job(2, T + 300, [("a1", 0)], restarts=1), *tasks,
             history=[ended(first, T + 290, "REQUEUED"), ended(plain, T + 590)])
    hub.report(1, lambda report: report["findings"])
    for other in (2, 3, 10):
        hub.report(other)


def test_a_large_job_a_requeued_one_an_array_and_one_without_gpus(hub):
    plant(hub)
    hub.token("alice")
    browse("job_page.mjs", url=hub.url, tokens=hub.tokens, start=T, markup=MARKUP)
