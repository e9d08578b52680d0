// What `sweat alert` and `sweat reclaim` show and do.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { useStatus } from "../../lib/hub";
import { useRange, type Range } from "../../lib/range";
import { useRoute } from "../../lib/route";
import { Page } from "../../parts/Page";
import { Deliveries } from "./Deliveries";
import { History } from "./History";
import { Reclaims } from "./Reclaims";
import { RuleForm } from "./RuleForm";
import { RulePage } from "./RulePage";
import { Rules } from "./Rules";
import { Tabs, useView } from "./Tabs";
import "./alerts.css";

const VIEWS = { "": "Now", history: "History", deliveries: "Deliveries", reclaiming: "Reclaiming" };

function AllRules({ range }: { range: Range }): JSX.Element {
  const { role, user } = useStatus().caller;
  const view = useView(VIEWS);
  const [isAdding, setAdding] = useState(false);
  return (
    <Page
      title="Alerts"
      subtitle="What the hub looks out for, and whom it tells"
      tools={
        (role === "admin" || user) && (
          <button class="primary" onClick={() => setAdding(true)}>
            New rule
          </button>
        )
      }
    >
      <Tabs views={VIEWS} range={range} />
      {view === "" && <Rules />}
      {view === "history" && <History range={range} />}
      {view === "deliveries" && <Deliveries />}
      {view === "reclaiming" && <Reclaims range={range} />}
      {isAdding && <RuleForm onClose={() => setAdding(false)} />}
    </Page>
  );
}

export function Alerts(): JSX.Element {
  const range = useRange("7d");
  // A user's rule is OWNER/NAME, and its slash may or may not be escaped.
  const name = useRoute().path.slice(1).join("/");
  return name ? <RulePage key={name} name={name} range={range} /> : <AllRules range={range} />;
}
