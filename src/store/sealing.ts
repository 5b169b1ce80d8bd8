import { createCipheriv, createDecipheriv, createHmac, randomBytes } from 'node:crypto';

// This file encrypts the secrets that the redactor keeps.

const CIPHER = 'aes-256-ctr';
const IV_BYTES = 16;

export function newSealingKey(): string {
  return randomBytes(32).toString('base64');
}

/** Encrypts a text. The same text always gives the same result, which can therefore be a document's key. */
export function seal(key: string, text: string): string {
  const iv = createHmac('sha256', key).update(text).digest().subarray(0, IV_BYTES);
  const cipher = createCipheriv(CIPHER, Buffer.from(key, 'base64'), iv);
  return Buffer.concat([iv, cipher.update(text), cipher.final()]).toString('base64');
}

export function unseal(key: string, sealed: string): string {
  const bytes = Buffer.from(sealed, 'base64');
  const decipher = createDecipheriv(CIPHER, Buffer.from(key, 'base64'), bytes.subarray(0, IV_BYTES));
  return Buffer.concat([decipher.update(bytes.subarray(IV_BYTES)), decipher.final()]).toString();
}
