// Tencent's own client. Each line of input is a call, and each line of output its result.
import https from "node:https";
import readline from "node:readline";
import sdk from "tencentcloud-sdk-nodejs-monitor";

async function call({ url, credential, action, parameters, profile, http, ca, options }) {
  const { protocol, hostname, host, pathname } = new URL(url);
  // With no endpoint it would call Tencent, and it obeys http_proxy even for loopback.
  if (!["127.0.0.1", "localhost"].includes(hostname) || process.env.http_proxy)
    throw new Error("this client is only for loopback, with no proxy");
  const httpProfile = {
    ...http,
    protocol: `${protocol}//`,
    endpoint: host + pathname.replace(/\/$/, ""),
    agent: ca && new https.Agent({ ca, servername: "localhost" }),
  };
  const client = new sdk.monitor.v20180724.Client({
    credential,
    region: "ap-guangzhou",
    profile: { ...profile, httpProfile },
  });
  try {
    return await (options
      ? client.request(action, parameters, options)
      : client[action](parameters));
  } catch (error) {
    return { Error: { Code: error.code, Message: error.message }, RequestId: error.requestId };
  }
}

for await (const line of readline.createInterface({ input: process.stdin }))
  console.log(JSON.stringify(await call(JSON.parse(line))));
