import { X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import type { Outcome } from '../../protocol/control/control.ts';
import { UsageError } from '../usage-error.ts';
import { Client, type Connection } from './client.ts';
import { variable } from './variables.ts';

const PEM = /-----BEGIN CERTIFICATE-----/;
const SOURCE = '`stackyard env --remote` prints it on the server.';

/** The server that `STACKYARD_URL` names, if that is set. */
export function sharedServer(): Client | undefined {
  const text = variable('URL');
  if (text === undefined) return undefined;
  const url = URL.parse(text);
  // The text is not repeated, as it may hold a password.
  if (url?.protocol !== 'https:' || url.href !== `${url.origin}/`) {
    throw new UsageError(`STACKYARD_URL must be written https://HOST:PORT. ${SOURCE}`);
  }
  const authority = variable('CA');
  return new Client({
    endpoint: url.origin,
    accessKeyId: required('ACCESS_KEY_ID'),
    secretAccessKey: required('SECRET_ACCESS_KEY'),
    authority: authority && readAuthority(authority),
  });
}

/** The variables that `sharedServer` reads. Each is one line, which every CI service and `--env-file` can hold. */
export function sharedVariables({
  endpoint,
  accessKeyId,
  secretAccessKey,
  authority,
}: Connection): Record<string, string> {
  return {
    STACKYARD_URL: endpoint,
    STACKYARD_ACCESS_KEY_ID: accessKeyId,
    STACKYARD_SECRET_ACCESS_KEY: secretAccessKey,
    ...(authority && { STACKYARD_CA: btoa(authority) }),
  };
}

/** A shared server's `urls` are on its own loopback. Here they would lead nowhere, or to something else. */
export function seenFromHere(client: Client, outcome: Outcome): Outcome {
  if (!client.isShared) return outcome;
  const warnings = Object.keys(outcome.urls).map(
    (key) => `Output ${key} opens only on the server's host. \`stackyard forward ${outcome.stack}\` brings it here.`,
  );
  return { ...outcome, urls: {}, warnings: [...outcome.warnings, ...warnings] };
}

function required(name: string): string {
  const value = variable(name);
  if (value === undefined) throw new UsageError(`STACKYARD_URL needs STACKYARD_${name} as well. ${SOURCE}`);
  return value;
}

function readAuthority(value: string): string {
  try {
    const inline = [value, Buffer.from(value, 'base64').toString()].find((text) => PEM.test(text));
    const pem = inline ?? new TextDecoder().decode(readFileSync(value));
    // Node would pass over a damaged certificate in silence.
    new X509Certificate(pem);
    return pem;
  } catch {
    throw new UsageError(`STACKYARD_CA must be a PEM certificate, the same in base64, or a file that holds one.`);
  }
}
