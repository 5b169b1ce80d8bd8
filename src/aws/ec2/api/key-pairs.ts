import type * as Sdk from '@aws-sdk/client-ec2';
import { CreateKeyPair$, DeleteKeyPair$, DescribeKeyPairs$, ImportKeyPair$ } from '@aws-sdk/client-ec2';
import { invalidParameter, required } from '../errors.ts';
import { generateKey, type KeyMaterial, readPublicKey } from '../key-material.ts';
import { addKeyPair, findKeyPair, keyPairNamed } from '../key-pairs.ts';
import type { Region } from '../region.ts';
import { createTagged, ec2Action, tagSet } from './actions.ts';
import { byIds, select } from './filters.ts';

function add(region: Region, input: Sdk.CreateKeyPairRequest, material: KeyMaterial): Sdk.ImportKeyPairResult {
  const name = required('KeyName', input.KeyName);
  const keyPair = createTagged(region.keyPairs, input, () => addKeyPair(region, name, material));
  return { KeyName: name, KeyPairId: keyPair.id, KeyFingerprint: keyPair.fingerprint, Tags: tagSet(keyPair) };
}

export const keyPairActions = [
  ec2Action<Sdk.CreateKeyPairRequest, Sdk.KeyPair>(CreateKeyPair$, async (input, region) => {
    const { KeyFormat = 'pem' } = input;
    if (KeyFormat !== 'pem') throw invalidParameter('KeyFormat', KeyFormat, 'Stackyard writes keys as pem only.');
    const material = await generateKey(input.KeyType);
    return { ...add(region, input, material), KeyMaterial: material.privateKey };
  }),

  ec2Action<Sdk.ImportKeyPairRequest, Sdk.ImportKeyPairResult>(ImportKeyPair$, async (input, region) =>
    add(region, input, await readPublicKey(new TextDecoder().decode(input.PublicKeyMaterial))),
  ),

  ec2Action<Sdk.DescribeKeyPairsRequest, Sdk.DescribeKeyPairsResult>(DescribeKeyPairs$, (input, region) => {
    const named = input.KeyNames?.map((name) => keyPairNamed(region, name).id) ?? [];
    const { page } = select(byIds(region.keyPairs, [...named, ...(input.KeyPairIds ?? [])]), input, {
      'key-pair-id': (key) => key.id,
      'key-name': (key) => key.name,
      'key-type': (key) => key.type,
      fingerprint: (key) => key.fingerprint,
    });
    return {
      KeyPairs: page.map((key) => ({
        KeyPairId: key.id,
        KeyName: key.name,
        KeyType: key.type,
        KeyFingerprint: key.fingerprint,
        CreateTime: new Date(key.createdAt),
        PublicKey: input.IncludePublicKey ? `${key.publicKey}\n` : undefined,
        Tags: key.tags,
      })),
    };
  }),

  ec2Action<Sdk.DeleteKeyPairRequest, Sdk.DeleteKeyPairResult>(DeleteKeyPair$, ({ KeyPairId, KeyName }, region) => {
    const keyPair = KeyPairId ? region.keyPairs.find(KeyPairId) : findKeyPair(region, required('KeyName', KeyName));
    if (keyPair) region.keyPairs.delete(keyPair.id);
    return { Return: true, KeyPairId: keyPair?.id };
  }),
];
