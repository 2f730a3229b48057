import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { freeAddress } from './loopback';
import { nginx, proxiedPath } from './nginx';
import { Process } from './process';

export const postgres = process.env.COUNTERSIGN_TEST_DATABASE ?? '';

const psql = (statement: string) =>
  execFileSync('psql', [postgres, '--no-psqlrc', '--command', statement], { stdio: 'pipe' });

/** The built binary on an installation of its own: one process on SQLite, or two on PostgreSQL behind nginx. */
export class Product {
  readonly data = mkdtempSync(join(tmpdir(), 'countersign-data-'));
  /** The flags that say where the installation is kept. */
  readonly storage = ['--data', this.data];
  /** Where browsers reach it, with a final slash. */
  url = '';
  /** The demo's sample systems run in the first. */
  readonly nodes: Process[] = [];
  proxy?: ReturnType<typeof nginx>;
  private schema = '';

  /** All that it has printed. */
  get output() {
    return this.nodes.map(({ output }) => output).join('');
  }

  async start(command: 'demo' | 'serve', basePath = '') {
    const address = await freeAddress();
    this.url = `http://${address}${basePath}/`;
    await this.addNode(address, command, ...this.storage, ...(basePath ? ['--public-url', this.url] : []));
  }

  async startTwoNodes(command: 'demo' | 'serve') {
    this.schema = `browser_${randomBytes(8).toString('hex')}`;
    psql(`CREATE SCHEMA ${this.schema}`);
    const database = new URL(postgres);
    database.searchParams.set('search_path', this.schema);
    this.storage.push('--database', database.href);
    this.url = `http://${await freeAddress()}${proxiedPath}/`;

    const shared = [command, '--public-url', this.url];
    const key = command === 'demo' ? ['--join', this.data] : ['--key-file', join(this.data, 'key')];
    const second = ['--data', join(this.data, 'second'), '--database', database.href, ...key];
    for (const storage of [this.storage, second]) await this.addNode(await freeAddress(), ...shared, ...storage);
    const addresses = this.nodes.map(({ url }) => new URL(url).host);
    this.proxy = nginx(this.data, this.url, addresses);
    await this.proxy.start();
  }

  private async addNode(address: string, ...args: string[]) {
    const url = `http://${address}${new URL(this.url).pathname}`;
    const node = new Process(process.env.COUNTERSIGN_BINARY ?? '', [...args, '--listen', address], url);
    this.nodes.push(node);
    await node.start();
  }

  /** Runs it again after `kill`, at the same address and on the same data. */
  async resume(...more: string[]) {
    for (const node of this.nodes) await node.start(...more);
  }

  async kill() {
    await Promise.all(this.nodes.map((node) => node.kill()));
  }

  /** Changes the database behind the product's back. */
  execute(statement: string) {
    const script = 'import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.argv[2])';
    if (this.schema) psql(`SET search_path = ${this.schema}; ${statement}`);
    else execFileSync('python3', ['-c', script, join(this.data, 'countersign.db'), statement]);
  }

  async remove() {
    await Promise.all([this.kill(), this.proxy?.kill()]);
    if (this.schema) psql(`DROP SCHEMA ${this.schema} CASCADE`);
    rmSync(this.data, { recursive: true });
  }
}
