import { ApiError } from '../../lib/api-error.ts';
import { invalidParameter } from './errors.ts';
import { newId } from './ids.ts';
import type { KeyMaterial } from './key-material.ts';
import type { KeyPair } from './model.ts';
import type { Region } from './region.ts';

export function addKeyPair(region: Region, name: string, { type, fingerprint, publicKey }: KeyMaterial): KeyPair {
  if (!/^[ -~]{1,255}$/.test(name)) {
    throw invalidParameter('KeyName', name, 'A name is up to 255 printable ASCII characters.');
  }
  if (findKeyPair(region, name)) throw new ApiError('InvalidKeyPair.Duplicate', 'The keypair already exists');
  return region.keyPairs.put({
    id: newId('key'),
    name,
    type,
    fingerprint,
    publicKey: `${publicKey} ${name}`,
    createdAt: Date.now(),
    tags: [],
  });
}

export function findKeyPair(region: Region, name: string): KeyPair | undefined {
  return region.keyPairs.list().find((keyPair) => keyPair.name === name);
}

export function keyPairNamed(region: Region, name: string): KeyPair {
  const keyPair = findKeyPair(region, name);
  if (keyPair) return keyPair;
  throw new ApiError('InvalidKeyPair.NotFound', `The key pair '${name}' does not exist`, {
    explanation: `Key pairs belong to a region. Make this one in ${region.name} with \`aws ec2 create-key-pair\`.`,
  });
}
