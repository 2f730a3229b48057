// Loaded before the official MCP tools, which would otherwise listen on every interface.
import net from 'node:net';

net.Server.prototype.listen = function (port, ...rest) {
  // With a host, listening is asynchronous, and the tools read their port at once.
  this._listen2('127.0.0.1', Number(port), 4, 511);
  for (const callback of rest.filter((argument) => typeof argument === 'function')) this.once('listening', callback);
  console.error(`bound to http://127.0.0.1:${this.address().port}/`);
  return this;
};
