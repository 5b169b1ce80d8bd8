import { randomBytes } from 'node:crypto';
import { hmac, sameSignature } from '../../lib/hmac.ts';
import { uniqueId } from './directory.ts';
import type { Identity, KeyHolder, Principal } from './identity.ts';

// This file issues and verifies temporary keys, for STS and for instances' roles.

export interface TemporaryKey {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken: string;
  expiresAt: number;
}

type Session = Omit<KeyHolder, 'secretAccessKey'>;

const SEAL_LENGTH = 64;
const INSTANCE_ROTATION_MS = 3600_000;
const INSTANCE_SESSION_MS = 6 * 3600_000;

// Signs a session's token. A session is not stored. Its token carries it, sealed to its key id, and its secret is
// derived from that id.

function seal(homeSecret: string, accessKeyId: string, body: string): string {
  return hmac(hmac(homeSecret, 'session-token'), `${accessKeyId}\n${body}`).toString('hex');
}

function secretOf(homeSecret: string, accessKeyId: string): string {
  return hmac(hmac(homeSecret, 'session-key'), accessKeyId).toString('base64', 0, 30);
}

export function issueSession(homeSecret: string, identity: Identity, seconds: number): TemporaryKey {
  return temporaryKey(homeSecret, identity, randomBytes(16), (Math.floor(Date.now() / 1000) + seconds) * 1000);
}

/** As on EC2, an instance is given the same key until that is rotated. A new key for each request would have to be masked. */
export function instanceSession(homeSecret: string, identity: Principal): TemporaryKey & { issuedAt: number } {
  const issuedAt = Date.now() - (Date.now() % INSTANCE_ROTATION_MS);
  const idBytes = hmac(hmac(homeSecret, 'instance-key'), `${identity.userId}\n${issuedAt}`).subarray(0, 16);
  return { ...temporaryKey(homeSecret, identity, idBytes, issuedAt + INSTANCE_SESSION_MS), issuedAt };
}

function temporaryKey(homeSecret: string, identity: Identity, idBytes: Uint8Array, expiresAt: number): TemporaryKey {
  const accessKeyId = uniqueId('ASIA', idBytes);
  const body = Buffer.from(JSON.stringify({ identity, expiresAt } satisfies Session)).toString('base64');
  const sessionToken = seal(homeSecret, accessKeyId, body) + body;
  return { accessKeyId, secretAccessKey: secretOf(homeSecret, accessKeyId), sessionToken, expiresAt };
}

export function openSession(homeSecret: string, accessKeyId: string, sessionToken: string): KeyHolder | undefined {
  const body = sessionToken.slice(SEAL_LENGTH);
  if (!sameSignature(sessionToken.slice(0, SEAL_LENGTH), seal(homeSecret, accessKeyId, body))) return undefined;
  const session = JSON.parse(Buffer.from(body, 'base64').toString()) as Session;
  return { ...session, secretAccessKey: secretOf(homeSecret, accessKeyId) };
}
