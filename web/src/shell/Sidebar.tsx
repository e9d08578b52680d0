import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { useCell } from "../lib/cell";
import { busyCount, refresh } from "../lib/load";
import { OWN_ZONE, refreshChoice, themeChoice, zoneChoice } from "../lib/prefs";
import { href, useRoute } from "../lib/route";
import type { Status } from "../lib/types";
import { Select } from "../parts/Choice";
import { LogOut } from "./Login";
import { SECTIONS } from "./pages";

export function Sidebar(): JSX.Element {
  const [current = ""] = useRoute().path;
  return (
    <nav class="sidebar" aria-label="Sections">
      <a class="brand" href={href([])}>
        <img src="icon.svg" alt="" width={24} height={24} />
        sweat
      </a>
      {SECTIONS.map(({ path, name, icon }) => (
        <a
          key={path}
          href={href(path ? [path] : [])}
          aria-current={path === current ? "page" : undefined}
        >
          <svg viewBox="0 0 24 24" aria-hidden="true">
            <path d={icon} />
          </svg>
          {name}
        </a>
      ))}
    </nav>
  );
}

function ZoneSelect(): JSX.Element {
  const chosen = useCell(zoneChoice);
  return useMemo(() => {
    const names = [...new Set(["UTC", chosen || "UTC", ...Intl.supportedValuesOf("timeZone")])];
    const options = {
      "": `${OWN_ZONE} (yours)`,
      ...Object.fromEntries(names.map((name) => [name, name])),
    };
    return (
      <Select<string>
        label="Times in"
        options={options}
        value={chosen}
        onChange={(name) => zoneChoice.set(name)}
      />
    );
  }, [chosen]);
}

export function Topbar({ status: { caller, login, simulated } }: { status: Status }): JSX.Element {
  const isBusy = useCell(busyCount) > 0;
  return (
    <div class="topbar tools">
      {simulated && (
        <span class="tag warn" title="None of its nodes, jobs or readings are real.">
          Simulated cluster
        </span>
      )}
      <button class={isBusy ? "push busy" : "push"} onClick={refresh}>
        Refresh
      </button>
      <Select<string>
        label="Auto"
        options={{ 0: "off", 10: "10s", 30: "30s", 60: "1m" }}
        value={useCell(refreshChoice)}
        onChange={(every) => refreshChoice.set(every)}
      />
      <ZoneSelect />
      <Select<string>
        label="Theme"
        options={{ auto: "auto", light: "light", dark: "dark" }}
        value={useCell(themeChoice)}
        onChange={(name) => themeChoice.set(name)}
      />
      <span class="muted">
        {caller.user ? `${caller.user}${caller.role === "admin" ? " (admin)" : ""}` : caller.role}
      </span>
      <LogOut login={login} />
    </div>
  );
}
