import type { JSX } from "preact";
import { JobList } from "./JobList";
import { JobPage } from "./JobPage";
import "./jobs.css";

export function Jobs({ id }: { id?: string }): JSX.Element {
  return id === undefined ? <JobList /> : <JobPage id={id} />;
}
