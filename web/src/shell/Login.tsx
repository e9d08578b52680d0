import type { JSX } from "preact";
import { request } from "../lib/api";
import { sentence } from "../lib/format";
import { go, hrefWith, route } from "../lib/route";

/** Exchanges the secret of a link from `sweat web` for a cookie, and takes it out of the URL. */
export async function followLoginLink(): Promise<void> {
  const secret = route.value.params.get("login");
  if (secret === null) return;
  go(hrefWith({ login: null }), true);
  await request("session", { method: "POST", body: { login: secret } });
}

export async function logOut(): Promise<void> {
  await request("session", { method: "DELETE" });
  location.reload();
}

export function Login({ problem }: { problem: string }): JSX.Element {
  return (
    <main class="gate stack">
      <img src="icon.svg" alt="" width={48} height={48} />
      <h1>Log in to sweat</h1>
      {problem && (
        <p class="problem" role="alert">
          {sentence(problem)}
        </p>
      )}
      <p>Run this on a login node, and open the link that it prints:</p>
      <pre>sweat web</pre>
      <p class="muted">
        Each link works once. Afterwards, come back to this tab and it opens by itself.
      </p>
    </main>
  );
}
