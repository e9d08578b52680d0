import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { asApiError, request, type ApiError } from "../lib/api";
import { sentence } from "../lib/format";
import { go, hrefWith, route, useRoute } from "../lib/route";
import type { Status } from "../lib/types";

// A link usually opens in a new tab, so the view that somebody came for is kept where that finds it.
const WANTED_KEY = `sweat.wanted ${location.pathname}`;
const WANTED_FOR_MS = 3_600_000;

function noteWantedView(view: string): void {
  try {
    if (view !== "#/") localStorage.setItem(WANTED_KEY, `${Date.now()} ${view}`);
  } catch {
    // The browser allows no storage. The first tab still has the view.
  }
}

function takeWantedView(): string | undefined {
  try {
    const [time, view] = localStorage.getItem(WANTED_KEY)?.split(" ") ?? [];
    localStorage.removeItem(WANTED_KEY);
    return Date.now() - Number(time) < WANTED_FOR_MS && view?.startsWith("#/") ? view : undefined;
  } catch {
    return undefined;
  }
}

/** Exchanges the secret of a link from `sweat web` for a cookie, and takes it out of the URL. */
export async function followLoginLink(): Promise<void> {
  const secret = route.value.params.get("login");
  if (secret === null) return;
  const linked = hrefWith({ login: null });
  const wanted = takeWantedView();
  go(linked === "#/" && wanted ? wanted : linked, true);
  try {
    await request("session", { method: "POST", body: { login: secret } });
  } catch (thrown) {
    if (wanted) noteWantedView(wanted);
    throw thrown;
  }
}

/** Only the site can end its own sign-on. */
export function LogOut({ login }: { login: Status["login"] }): JSX.Element | null {
  const [problem, setProblem] = useState("");
  const { by, logout_url: url } = login;
  if (url) return <button onClick={() => location.assign(url)}>Log out</button>;
  if (by !== "cookie") return null;

  async function logOut(): Promise<void> {
    await request("session", { method: "DELETE" });
    history.replaceState(null, "", "#/");
    location.reload();
  }
  return (
    <>
      <button
        onClick={() => void logOut().catch((why: unknown) => setProblem(asApiError(why).message))}
      >
        Log out
      </button>
      {problem && (
        <span class="tag bad" role="alert">
          Still logged in: {problem}
        </span>
      )}
    </>
  );
}

export function Login({ problem, error }: { problem: string; error?: ApiError }): JSX.Element {
  useRoute();
  const view = hrefWith({ login: null });
  const cause = problem || (error?.detail.code === "unauthorized" ? "" : error?.message);
  useEffect(() => noteWantedView(view), [view]);
  return (
    <main class="gate stack">
      <img src="icon.svg" alt="" width={48} height={48} />
      <h1>Log in to sweat</h1>
      {cause && (
        <p class="problem" role="alert">
          {sentence(cause)}
        </p>
      )}
      <p>Run this on a login node, and open the link that it prints:</p>
      <pre>sweat web</pre>
      <p class="muted">
        Each link works once.{view !== "#/" && " It will bring you to the page that you came for."}
      </p>
    </main>
  );
}
