// What every page knows of the hub. The shell keeps it up to date.
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Status } from "./types";

export const StatusContext = createContext<Status | undefined>(undefined);

export function useStatus(): Status {
  const status = useContext(StatusContext);
  if (!status) throw new Error("a page was drawn before the hub answered");
  return status;
}
