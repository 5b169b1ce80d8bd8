import { readdir, readFile } from 'node:fs/promises';
import { extname, join } from 'node:path';
import type { HttpRequest, HttpResponse } from '../../lib/http.ts';
import { installedPath } from '../../lib/installed-path.ts';
import { textResponse } from '../../lib/node-http.ts';
import { CONSOLE_PATH } from '../../protocol/control/console.ts';

const FOLDER = installedPath('dist/console');
const TYPES = new Map([
  ['.html', 'text/html; charset=utf-8'],
  ['.js', 'text/javascript; charset=utf-8'],
  ['.css', 'text/css; charset=utf-8'],
  ['.svg', 'image/svg+xml'],
]);

/** Serves the page and its files, which hold nothing of the account and need no token. */
export async function servePage({ scheme, headers }: HttpRequest, pathname: string): Promise<HttpResponse> {
  const name = pathname.slice(CONSOLE_PATH.length) || 'index.html';
  const type = TYPES.get(extname(name));
  if (!type || !(await readdir(FOLDER)).includes(name)) return textResponse(404, 'The console has no such file.');
  return {
    status: 200,
    headers: {
      'content-type': type,
      'content-security-policy': policyFor(scheme, headers.host ?? ''),
      'cross-origin-opener-policy': 'same-origin',
      'referrer-policy': 'same-origin',
    },
    body: await readFile(join(FOLDER, name)),
  };
}

/** The policy names the console's path, because `'self'` would admit the S3 objects on this port, which guests can write. */
function policyFor(scheme: string, host: string): string {
  const own = `${scheme}://${host}${CONSOLE_PATH}`;
  return [
    "default-src 'none'",
    `script-src ${own}`,
    // The terminal and the code view write style elements.
    `style-src ${own} 'unsafe-inline'`,
    `img-src ${own} data:`,
    `connect-src ${own} ${own.replace('http', 'ws')}`,
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
  ].join('; ');
}
