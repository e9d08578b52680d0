// Usage: node screenshots.js LOGIN_LINK FOLDER [--all]
//
// Photographs the demo's dashboard. scripts/screenshots runs it.
import { join } from "node:path";
import { launch, settled } from "./chromium.js";

const LOOKS = {
  light: { colorScheme: "light", viewport: { width: 1366, height: 800 } },
  dark: { colorScheme: "dark", viewport: { width: 1366, height: 800 } },
  phone: { colorScheme: "light", viewport: { width: 390, height: 800 } },
};

const [link, folder, all] = process.argv.slice(2);
const home = new URL("/", link).href;
const browser = await launch();
const context = await browser.newContext({ timezoneId: "UTC" });
const login = await context.newPage();

async function first(list) {
  const { items } = await login.evaluate(
    async (list) => (await fetch(`api/v1/${list}`)).json(),
    list,
  );
  if (!items?.length) throw new Error(`the demo has nothing under ${list}`);
  return items[0];
}

const job = async (filter) => `jobs/${(await first(`jobs?${filter}`)).run}`;
const planted = (fault) => job(`state=running&search=${fault}`);

async function take(name, view, { colorScheme, viewport }, fullPage = true) {
  const page = await context.newPage();
  await page.emulateMedia({ colorScheme });
  await page.setViewportSize(viewport);
  await page.goto(`${home}#/${view}`, { waitUntil: "networkidle" });
  await settled(page);
  const path = join(folder, `${name}.png`);
  await page.screenshot({ path, fullPage });
  await page.close();
  console.log(path);
}

async function takeAll() {
  const [ailing] = (await first("findings?kind=gpu_lost")).nodes;
  const views = {
    overview: "",
    monitoring: "monitoring",
    "monitoring-day": "monitoring?range=1d",
    jobs: "jobs",
    "job-starved": await planted("few_cores"),
    "job-straggler": await planted("slow_gpu"),
    "job-hung": await planted("deadlock"),
    "job-pending": await job("state=pending"),
    nodes: "nodes",
    node: `nodes/${ailing}`,
    capacity: "capacity",
    shares: "shares",
    account: "shares/vision",
    ledger: "ledger",
    alerts: "alerts",
    "alerts-history": "alerts?view=history",
    "alerts-deliveries": "alerts?view=deliveries",
    "alerts-reclaiming": "alerts?view=reclaiming",
    rule: "alerts/low-utilisation",
    "rule-replay": "alerts/low-utilisation?view=replay",
  };
  for (const [look, options] of Object.entries(LOOKS))
    for (const [name, view] of Object.entries(views)) await take(`${name}-${look}`, view, options);
  await context.clearCookies();
  for (const [look, options] of Object.entries(LOOKS)) await take(`login-${look}`, "", options);
}

async function takeBest() {
  const viewport = { width: 1366, height: 900 };
  await take("dashboard-overview", "", { ...LOOKS.dark, viewport }, false);
  await take("dashboard-job", await planted("slow_gpu"), { ...LOOKS.light, viewport }, false);
}

try {
  await login.goto(link);
  await settled(login);
  await (all ? takeAll() : takeBest());
} finally {
  await browser.close();
}
