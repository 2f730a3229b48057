import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect } from '@playwright/test';

/** A server that a test starts, kills and starts again. */
export class Process {
  /** All that it has printed. */
  output = '';
  private child?: ChildProcess;

  constructor(
    private readonly program: string,
    private readonly args: string[],
    /** Where it answers, with a final slash. */
    readonly url: string,
  ) {}

  async start(...more: string[]) {
    const child = (this.child = spawn(this.program, [...this.args, ...more]));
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
}
