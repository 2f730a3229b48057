import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

type Handler = (request: IncomingMessage, body: string, response: ServerResponse) => unknown;

/** Serves on a free loopback port. */
export async function listen(handle: Handler) {
  const server = createServer(
    (request, response) => void text(request).then((body) => handle(request, body, response)),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}

/** An address on which nothing listens, for a command that must be told its address beforehand. */
export async function freeAddress() {
  const server = await listen(() => undefined);
  await server.close();
  return new URL(server.url).host;
}
