// The client that the conformance suite starts. It hands the scenario to the test, and waits for it.
const context = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? '{}');
const body = JSON.stringify({ ...context, url: process.argv.at(-1) });
await fetch(process.env.RELAY_TO, { method: 'POST', body });
