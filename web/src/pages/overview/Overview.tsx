import type { JSX } from "preact";
import { usePoints } from "../../chart/ChartCard";
import { useRange } from "../../lib/range";
import { Page } from "../../parts/Page";
import { RangePicker } from "../../parts/RangePicker";
import { Firing } from "./Firing";
import { Headline } from "./Headline";
import { LosersNow, LosersThen } from "./Losers";
import { MapCard } from "./MapCard";
import { OpenFindings } from "./OpenFindings";
import { StatesCard, useHistory } from "./StatesCard";
import { Tiles } from "./Tiles";
import "./overview.css";

export function Overview(): JSX.Element {
  const range = useRange("1d");
  const [room, points] = usePoints();
  const history = useHistory(range, points);

  return (
    <Page title="Overview" tools={<RangePicker range={range} />}>
      <Headline />
      <Firing />
      <Tiles range={range} total={history.data?.total} />
      <StatesCard range={range} history={history} room={room} />
      {!range.preset && <LosersThen from={range.from} to={range.to} />}
      <MapCard />
      <div class="columns overview-lists">
        <LosersNow />
        <OpenFindings />
      </div>
    </Page>
  );
}
