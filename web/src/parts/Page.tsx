import type { ComponentChildren, JSX } from "preact";
import { useEffect } from "preact/hooks";
import { sentence } from "../lib/format";
import type { Loaded } from "../lib/load";

interface PageProps {
  title: string;
  subtitle?: ComponentChildren;
  /** Controls for the whole page, such as its time range. */
  tools?: ComponentChildren;
  children: ComponentChildren;
}

export function Page({ title, subtitle, tools, children }: PageProps): JSX.Element {
  useEffect(() => {
    document.title = `${title} · sweat`;
  }, [title]);
  return (
    <>
      <header class="page-head">
        <div>
          <h1>{title}</h1>
          {subtitle && <div class="muted">{subtitle}</div>}
        </div>
        {tools && <div class="tools">{tools}</div>}
      </header>
      {children}
    </>
  );
}

export function Card({ title, subtitle, tools, children }: Partial<PageProps>): JSX.Element {
  return (
    <section class="card" aria-label={title}>
      {(title ?? tools) && (
        <header>
          {title && <h2>{title}</h2>}
          {subtitle && <span class="muted small aside">{subtitle}</span>}
          {tools && <div class="tools">{tools}</div>}
        </header>
      )}
      {children}
    </section>
  );
}

export function Empty({
  title = "No data available",
  why,
}: {
  title?: string;
  why?: string;
}): JSX.Element {
  return (
    <div class="empty">
      <strong>{title}</strong>
      {why && <span>{sentence(why)}</span>}
    </div>
  );
}

interface AwaitProps<T> {
  loaded: Loaded<T>;
  children: (data: T) => ComponentChildren;
}

/** Shows what was loaded, or why there is nothing. What could not be refreshed is marked as old. */
export function Await<T>({ loaded: { data, error }, children }: AwaitProps<T>): JSX.Element {
  if (data === undefined)
    return error ? (
      <Empty why={error.message} />
    ) : (
      <div class="empty" aria-busy="true">
        Loading…
      </div>
    );
  return (
    <div class={error ? "stack old" : "stack"}>
      {error && <p class="old-note">Not up to date: {error.message}.</p>}
      {children(data)}
    </div>
  );
}

export function Notes({ notes }: { notes: string[] }): JSX.Element | null {
  return notes.length ? (
    <ul class="notes">
      {notes.map((note) => (
        <li key={note}>{note}</li>
      ))}
    </ul>
  ) : null;
}

interface TileProps {
  label: string;
  value: string;
  link?: string;
  /** Small print, or a bar. */
  children?: ComponentChildren;
}

/** One large figure. Put several in an element of the class "tiles". */
export function Tile({ label, value, link, children }: TileProps): JSX.Element {
  const body = (
    <>
      <span class="muted">{label}</span>
      <strong>{value}</strong>
      {children && <span class="muted small">{children}</span>}
    </>
  );
  return link ? (
    <a class="tile" href={link}>
      {body}
    </a>
  ) : (
    <div class="tile">{body}</div>
  );
}

/** Labelled values. Those that are null or undefined are left out. */
export function Facts({ facts }: { facts: [string, ComponentChildren][] }): JSX.Element {
  return (
    <dl class="facts">
      {facts.map(
        ([label, value]) =>
          value != null && (
            <div key={label}>
              <dt>{label}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}
