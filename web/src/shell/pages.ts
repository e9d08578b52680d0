import type { FunctionComponent } from "preact";
import { Alerts } from "../pages/alerts/Alerts";
import { Capacity } from "../pages/capacity/Capacity";
import { Jobs } from "../pages/jobs/Jobs";
import { Ledger } from "../pages/ledger/Ledger";
import { Monitoring } from "../pages/monitoring/Monitoring";
import { Nodes } from "../pages/nodes/Nodes";
import { Overview } from "../pages/overview/Overview";
import { Shares } from "../pages/shares/Shares";

export interface Section {
  /** The first part of its path. */
  path: string;
  name: string;
  /** An outline on a grid of 24 by 24. */
  icon: string;
  /** id is the path's second part, such as a job's id. */
  page?: FunctionComponent<{ id?: string }>;
}

export const SECTIONS: Section[] = [
  {
    path: "",
    name: "Overview",
    icon: "M4 4h7v7H4zM14 4h6v4h-6zM14 11h6v9h-6zM4 14h7v6H4z",
    page: Overview,
  },

  { path: "monitoring", name: "Monitoring", icon: "M3 13h4l3-8 4 14 3-6h4", page: Monitoring },

  {
    path: "jobs",
    name: "Jobs",
    icon: "M8 6h12M8 12h12M8 18h12M4 6h.1M4 12h.1M4 18h.1",
    page: Jobs,
  },

  { path: "nodes", name: "Nodes", icon: "M4 4h16v6H4zM4 14h16v6H4zM8 7h.1M8 17h.1", page: Nodes },

  { path: "capacity", name: "Capacity", icon: "M4 20V10M10 20V4M16 20v-7M21 20H3", page: Capacity },

  {
    path: "shares",
    name: "Shares",
    icon: "M12 3a9 9 0 1 0 9 9h-9zM16 3.5a7 7 0 0 1 4.5 4.5H16z",
    page: Shares,
  },

  { path: "ledger", name: "Ledger", icon: "M5 3h14v18H5zM9 8h6M9 12h6M9 16h3", page: Ledger },

  {
    path: "alerts",
    name: "Alerts",
    icon: "M4 17h16l-2-3v-4a6 6 0 0 0-12 0v4zM10 21h4",
    page: Alerts,
  },
];
