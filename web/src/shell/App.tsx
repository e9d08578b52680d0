import type { JSX } from "preact";
import { useEffect, useErrorBoundary, useRef, useState } from "preact/hooks";
import { asApiError, isLoggedOut, request, type ApiError } from "../lib/api";
import { useCell } from "../lib/cell";
import { duration } from "../lib/format";
import { StatusContext } from "../lib/hub";
import { refresh, useLoad } from "../lib/load";
import { refreshChoice, zoneChoice } from "../lib/prefs";
import { useRoute } from "../lib/route";
import { fullTime, noteHubTime } from "../lib/time";
import type { Status } from "../lib/types";
import { Empty, Page } from "../parts/Page";
import { followLoginLink, Login } from "./Login";
import { SECTIONS } from "./pages";
import { Sidebar, Topbar } from "./Sidebar";

function Banners({ status, error }: { status: Status; error?: ApiError }): JSX.Element {
  const { stale, time, age, error: cause } = status.scheduler;
  const { silent = 0, reporting = 0 } = status.agents;
  const unreadSince = status.storage.reading.failing_since;
  const isPaused = useCell(refreshChoice) === "0";
  if (error)
    return (
      <p class="banner bad" role="alert">
        <strong>Lost the hub</strong> ({error.message}). What is shown is from{" "}
        {fullTime(status.time)}.
      </p>
    );
  return (
    <>
      {stale && (
        <p class="banner warn" role="alert">
          <strong>{time ? `Slurm's data is ${duration(age)} old` : "No data from Slurm"}</strong>
          {cause && ` (${cause})`}.{" "}
          {time ? "Jobs and GPUs may have changed since." : "There are no jobs to show."}
        </p>
      )}
      {silent > reporting && (
        <p class="banner warn" role="alert">
          <strong>
            {silent} of {silent + reporting} agents are silent.
          </strong>{" "}
          The states of their GPUs are unknown.
        </p>
      )}
      {unreadSince && (
        <p class="banner warn" role="alert">
          <strong>VictoriaMetrics has been out of reach since {fullTime(unreadSince)}.</strong>{" "}
          Older series cannot be shown. Nothing is lost.
        </p>
      )}
      {isPaused && (
        <p class="banner">
          Automatic refresh is off. What is shown is from {fullTime(status.time)}.
        </p>
      )}
    </>
  );
}

function CurrentPage({ section, id }: { section: string; id?: string }): JSX.Element {
  const [fault] = useErrorBoundary() as [unknown, unknown];
  const Shown = SECTIONS.find(({ path }) => path === section)?.page;
  if (fault) return <Empty title="This page cannot be shown" why={asApiError(fault).message} />;
  return Shown ? (
    <Shown id={id} />
  ) : (
    <Page title="Not found">
      <Empty title="There is no such page" />
    </Page>
  );
}

function Shell({ status, error }: { status: Status; error?: ApiError }): JSX.Element {
  const [section = "", id] = useRoute().path;
  const main = useRef<HTMLElement>(null);
  const zone = useCell(zoneChoice);
  const place = `${section}/${id ?? ""}`;
  useEffect(() => {
    scrollTo(0, 0);
    main.current?.focus({ preventScroll: true });
  }, [place]);

  return (
    <StatusContext.Provider value={status}>
      <div class="shell">
        <Sidebar />
        <div>
          <Topbar status={status} />
          <div class="banners">
            <Banners status={status} error={error} />
          </div>
          <main ref={main} tabIndex={-1} class={error ? "stack lost" : "stack"}>
            <CurrentPage key={`${place} ${zone}`} section={section} id={id} />
          </main>
        </div>
      </div>
    </StatusContext.Provider>
  );
}

export function App(): JSX.Element {
  const [problem, setProblem] = useState("");
  const hasLink = useRoute().params.has("login");
  const { data: status, error } = useLoad("status", async (signal) => {
    await followLoginLink().catch((thrown: unknown) => setProblem(asApiError(thrown).message));
    const answer = await request<Status>("status", { signal });
    noteHubTime(answer.time);
    isLoggedOut.set(false);
    setProblem("");
    return answer;
  });
  // A link may be opened in a tab that has the page already, or in another one.
  useEffect(() => {
    if (hasLink) refresh();
  }, [hasLink]);
  useEffect(
    () =>
      addEventListener("focus", () => {
        if (isLoggedOut.value) refresh();
      }),
    [],
  );

  if (useCell(isLoggedOut)) return <Login problem={problem} error={error} />;
  if (status) return <Shell key={JSON.stringify(status.caller)} status={status} error={error} />;
  return (
    <main class="gate">
      {error ? (
        <Empty title="No hub" why={error.message} />
      ) : (
        <div class="empty" aria-busy="true">
          Loading…
        </div>
      )}
    </main>
  );
}
