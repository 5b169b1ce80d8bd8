import { createPublicKey, generateKeyPair, hash } from 'node:crypto';
import { promisify } from 'node:util';
import type { Key } from 'sshpk';
import { ApiError } from '../../lib/api-error.ts';
import { invalidParameter } from './errors.ts';
import type { KeyPair } from './model.ts';

// This file generates and reads SSH keys, and computes their fingerprints as EC2 does.

export type KeyMaterial = Pick<KeyPair, 'type' | 'fingerprint' | 'publicKey'> & { privateKey?: string };

export async function generateKey(type = 'rsa'): Promise<Required<KeyMaterial>> {
  const { default: sshpk } = await import('sshpk');
  if (type === 'ed25519') {
    const key = sshpk.generatePrivateKey('ed25519');
    return { ...describe(key.toPublic()), privateKey: key.toString('openssh') };
  }
  if (type !== 'rsa') throw invalidParameter('KeyType', type, 'Valid values are rsa and ed25519.');
  const { privateKey, publicKey } = await promisify(generateKeyPair)('rsa', { modulusLength: 2048 });
  return {
    ...describe(sshpk.parseKey(publicKey.export({ type: 'spki', format: 'pem' }), 'pem')),
    // The fingerprint of an RSA key that EC2 made itself is a digest of the private half.
    fingerprint: colonDigest('sha1', privateKey.export({ type: 'pkcs8', format: 'der' })),
    privateKey: privateKey.export({ type: 'pkcs1', format: 'pem' }).toString(),
  };
}

export async function readPublicKey(text: string): Promise<KeyMaterial> {
  const { default: sshpk } = await import('sshpk');
  try {
    if (text.includes('PRIVATE KEY')) throw new Error('This is a private key.');
    const key = sshpk.parseKey(text.trim(), 'auto');
    if (key.type !== 'rsa' && key.type !== 'ed25519') throw new Error('EC2 takes RSA and ED25519 keys only.');
    return describe(key);
  } catch (cause) {
    throw new ApiError('InvalidKey.Format', 'Key is not in valid OpenSSH public key format', { cause });
  }
}

function describe(key: Key): KeyMaterial {
  const blob = key.toBuffer('rfc4253');
  const publicKey = `ssh-${key.type} ${blob.toString('base64')}`;
  if (key.type === 'ed25519') {
    return { type: 'ed25519', publicKey, fingerprint: hash('sha256', blob, 'base64') };
  }
  const der = createPublicKey(key.toString('pkcs8')).export({ type: 'spki', format: 'der' });
  return { type: 'rsa', publicKey, fingerprint: colonDigest('md5', der) };
}

function colonDigest(algorithm: string, bytes: Buffer): string {
  return hash(algorithm, bytes).replace(/..(?!$)/g, '$&:');
}
