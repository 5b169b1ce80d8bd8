import { execFileSync } from 'node:child_process';
import { createHash, createPrivateKey, createPublicKey } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { EC2 } from '@aws-sdk/client-ec2';
import { afterEach, beforeEach, describe, expect, test } from 'vitest';
import { ec2Api } from '../../../src/aws/ec2/api/api.ts';
import { startGateway } from '../../support/gateway.ts';
import { refused } from './world.ts';

let gateway;
let ec2;

beforeEach(async () => {
  gateway = await startGateway(ec2Api);
  ec2 = new EC2(gateway.settings());
});

afterEach(() => gateway.dispose());

describe('key pairs', () => {
  const digest = (algorithm, bytes) => createHash(algorithm).update(bytes).digest('hex').match(/../g).join(':');

  test.each(['rsa', 'ed25519'])(
    'OpenSSH reads the %s key, and derives the public half that we keep',
    async (KeyType) => {
      const { KeyMaterial } = await ec2.createKeyPair({ KeyName: 'deploy', KeyType });
      const file = join(gateway.context.dataFolder, 'key');
      writeFileSync(file, KeyMaterial, { mode: 0o600 });
      const [type, blob] = execFileSync('ssh-keygen', ['-y', '-f', file], { encoding: 'utf8' }).trim().split(' ');
      const { KeyPairs } = await ec2.describeKeyPairs({ KeyNames: ['deploy'], IncludePublicKey: true });
      expect(KeyPairs).toMatchObject([{ KeyType, PublicKey: `${type} ${blob} deploy\n` }]);
    },
  );

  test('a made RSA key and an imported one have the fingerprints that AWS documents', async () => {
    const made = await ec2.createKeyPair({ KeyName: 'made' });
    expect(made.KeyFingerprint).toBe(
      digest('sha1', createPrivateKey(made.KeyMaterial).export({ type: 'pkcs8', format: 'der' })),
    );
    const [{ PublicKey }] = (await ec2.describeKeyPairs({ IncludePublicKey: true })).KeyPairs;
    const PublicKeyMaterial = Buffer.from(`\ufeff${PublicKey.trim()} José\r\n`);
    const imported = await ec2.importKeyPair({ KeyName: 'imported', PublicKeyMaterial });
    expect(imported.KeyFingerprint).toBe(
      digest('md5', createPublicKey(made.KeyMaterial).export({ type: 'spki', format: 'der' })),
    );
  });

  test('bad requests are refused, and deleting is idempotent', async () => {
    const { KeyMaterial } = await ec2.createKeyPair({ KeyName: '__proto__', KeyType: 'ed25519' });
    await refused(ec2.createKeyPair({ KeyName: '__proto__', KeyType: 'ed25519' }), 'InvalidKeyPair.Duplicate');
    for (const text of ['ssh-rsa nonsense', KeyMaterial]) {
      await refused(ec2.importKeyPair({ KeyName: 'other', PublicKeyMaterial: Buffer.from(text) }), 'InvalidKey.Format');
    }
    await ec2.deleteKeyPair({ KeyName: '__proto__' });
    await ec2.deleteKeyPair({ KeyName: '__proto__' });
    await refused(ec2.describeKeyPairs({ KeyNames: ['__proto__'] }), 'InvalidKeyPair.NotFound');
  });
});
