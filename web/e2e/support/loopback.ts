import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

type Handler = (request: IncomingMessage, body: string, response: ServerResponse) => unknown;

/** Serves on a loopback port: by default, any free one. */
export async function listen(handle: Handler, port = 0) {
  const server = createServer(
    (request, response) => void text(request).then((body) => handle(request, body, response)),
  );
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}

const portsPerWorker = 1000;
let portsTaken = 0;

/**
 * An address on which nothing listens, for a command that must be told its address beforehand. It lies below the
 * ports that the system hands out, one of which another server could be given before the command has started.
 */
export async function freeAddress(): Promise<string> {
  const port = 20_000 + Number(process.env.TEST_PARALLEL_INDEX) * portsPerWorker + (portsTaken++ % portsPerWorker);
  const server = await listen(() => undefined, port).catch(() => undefined);
  await server?.close();
  return server ? new URL(server.url).host : freeAddress();
}
