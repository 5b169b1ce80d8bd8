import type { Attributes, Resource } from '../../engine/contract.ts';
import { generateKey, readPublicKey } from '../../services/ec2/key-material.ts';
import { addKeyPair, findKeyPair, keyPairNamed } from '../../services/ec2/key-pairs.ts';
import { declareTags } from '../../services/ec2/tags.ts';
import type { Services } from '../../services/services.ts';
import type { Handler } from '../handler.ts';
import { type Tagged, tagsOf } from './lifecycle.ts';
import { ignored } from './notices.ts';

interface Properties extends Tagged {
  KeyName: string;
  KeyType?: string;
  KeyFormat?: string;
  PublicKeyMaterial?: string;
}

function configure(resource: Resource<Properties>, { ec2 }: Services): Attributes {
  const region = ec2.region(resource.stack.region);
  const { id, fingerprint } = keyPairNamed(region, resource.properties.KeyName);
  declareTags(region.keyPairs, id, tagsOf(resource, resource.properties.Tags));
  return { KeyPairId: id, KeyFingerprint: fingerprint };
}

export const keyPair: Handler<Properties> = {
  async create(resource, services) {
    const { KeyName, KeyType, KeyFormat, PublicKeyMaterial } = resource.properties;
    if (KeyFormat === 'ppk') ignored(resource, 'KeyFormat', 'private keys are written as PEM');
    if (!resource.physicalId) {
      const material = await (PublicKeyMaterial ? readPublicKey(PublicKeyMaterial) : generateKey(KeyType));
      addKeyPair(services.ec2.region(resource.stack.region), KeyName, material);
      resource.identify(KeyName);
    }
    return configure(resource, services);
  },

  update: configure,

  delete(resource, { ec2 }) {
    const region = ec2.region(resource.stack.region);
    const stored = findKeyPair(region, resource.physicalId);
    if (stored) region.keyPairs.delete(stored.id);
  },

  nameProperty: 'KeyName',
};
