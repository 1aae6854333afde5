// Sends one prompt through Cursor's SDK, by its public API. Arguments: the SDK's npm prefix, then the workspace's roots.
const net = require("node:net");

// Node does not honour proxy variables, so every connection but those to Tare's own loopback ports is refused here.
const ports = process.env.TARE_PORTS.split(",");
const connect = net.Socket.prototype.connect;
net.Socket.prototype.connect = function (...given) {
  const [first, second] = given.flat();
  const { host, port, path } = typeof first === "object" ? first : { port: first, host: second };
  if (!path && host === "127.0.0.1" && ports.includes(String(port))) return connect.apply(this, given);
  process.nextTick(() => this.destroy(new Error("Tare allows no connection but to its recorder")));
  return this;
};

async function main(prefix, cwd, ...dirs) {
  const { Agent } = require("node:module").createRequire(`${prefix}/package.json`)("@cursor/sdk");
  // Without "mdm", the administrator's hooks are not loaded.
  const local = { cwd, dirs, settingSources: ["project", "user", "team", "plugins"] };
  const agent = await Agent.create({ apiKey: process.env.CURSOR_API_KEY, model: { id: "recorder" }, local });
  await (await agent.send("hi")).wait();
}

main(...process.argv.slice(2)).catch((error) => {
  console.error(error.message);
  process.exit(1);
});
