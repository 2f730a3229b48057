import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Builds the product, with dist as it stands, unless COUNTERSIGN_BINARY names a build. */
export default function build() {
  if (process.env.COUNTERSIGN_BINARY) return;
  const folder = mkdtempSync(join(tmpdir(), 'countersign-build-'));
  const binary = (process.env.COUNTERSIGN_BINARY = join(folder, 'countersign'));
  execFileSync('go', ['build', '-o', binary, './cmd/countersign'], {
    cwd: join(import.meta.dirname, '../../..'),
    stdio: 'inherit',
  });
  return () => rmSync(folder, { recursive: true });
}
