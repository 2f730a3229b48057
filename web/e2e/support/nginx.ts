import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Process } from './process';

const shipped = join(import.meta.dirname, '../../../deploy/nginx/countersign.conf');

/** The base path that the shipped configuration has. */
export const proxiedPath = '/assistant';

/** A real nginx that gives requests to nodes in turn. `answers` lists the node and status of each. */
export function nginx(folder: string, url: string, nodes: string[]) {
  const settings = join(folder, 'nginx.conf');
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((kind) => `${kind}_temp_path tmp;`);
  writeFileSync(
    settings,
    `daemon off; master_process off; pid pid; error_log stderr; events {}
    http {
      ${temporary.join(' ')}
      log_format answered '$upstream_addr $status';
      access_log access.log answered;
      # A node that a test has started again is asked at once.
      upstream countersign { ${nodes.map((node) => `server ${node} max_fails=0;`).join(' ')} keepalive 8; }
      server { listen ${new URL(url).host}; include ${shipped}; }
    }`,
  );
  return Object.assign(new Process('/usr/sbin/nginx', ['-p', folder, '-e', 'stderr', '-c', settings], url), {
    answers: () => readFileSync(join(folder, 'access.log'), 'utf8').split('\n'),
  });
}
