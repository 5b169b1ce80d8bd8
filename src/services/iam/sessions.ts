import { randomBytes } from 'node:crypto';
import { hmac, sameSignature } from '../signing.ts';
import { uniqueId } from './directory.ts';
import type { Identity, KeyHolder } from './identity.ts';

export interface TemporaryKey {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken: string;
  expiresAt: number;
}

type Session = Omit<KeyHolder, 'secretAccessKey'>;

const SEAL_LENGTH = 64;

// A session is not stored. Its token carries it, sealed to its key id, and its secret is derived from that id.

function seal(homeSecret: string, accessKeyId: string, body: string): string {
  return hmac(hmac(homeSecret, 'session-token'), `${accessKeyId}\n${body}`).toString('hex');
}

function secretOf(homeSecret: string, accessKeyId: string): string {
  return hmac(hmac(homeSecret, 'session-key'), accessKeyId).toString('base64', 0, 30);
}

export function issueSession(homeSecret: string, identity: Identity, seconds: number): TemporaryKey {
  const accessKeyId = uniqueId('ASIA', randomBytes(16));
  const expiresAt = (Math.floor(Date.now() / 1000) + seconds) * 1000;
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
