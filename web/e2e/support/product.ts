import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import { freeAddress } from './loopback';

/** The built binary, running on a data folder of its own. */
export class Product {
  readonly data = mkdtempSync(join(tmpdir(), 'countersign-data-'));
  /** Where browsers reach it, with a final slash. */
  url = '';
  /** All that it has printed. */
  output = '';
  private args: string[] = [];
  private child?: ChildProcess;

  async start(command: 'demo' | 'serve', basePath = '') {
    const address = await freeAddress();
    this.url = `http://${address}${basePath}/`;
    this.args = [command, '--listen', address, '--data', this.data, ...(basePath ? ['--public-url', this.url] : [])];
    await this.resume();
  }

  /** Runs it again after `kill`, at the same address and on the same data. */
  async resume(...more: string[]) {
    const child = (this.child = spawn(process.env.COUNTERSIGN_BINARY ?? '', [...this.args, ...more]));
    for (const stream of [child.stdout, child.stderr])
      stream.setEncoding('utf8').on('data', (text: string) => (this.output += text));
    const health = () =>
      fetch(`${this.url}healthz`).then(
        ({ status }) => status,
        () => this.output,
      );
    await expect.poll(health, { intervals: [50], timeout: 30_000 }).toBe(200);
  }

  async kill() {
    if (this.child?.kill('SIGKILL')) await once(this.child, 'exit');
  }

  async remove() {
    await this.kill();
    rmSync(this.data, { recursive: true });
  }
}
