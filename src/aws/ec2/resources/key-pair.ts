import type { Attributes, Resource } from '../../../engine/contract.ts';
import type { Handler } from '../../common/resources/handler.ts';
import { ignored } from '../../common/resources/notices.ts';
import type { Tagged } from '../../common/resources/tags.ts';
import { tagsOf } from '../../common/resources/tags.ts';
import type { Services } from '../../services.ts';
import { generateKey, readPublicKey } from '../key-material.ts';
import { addKeyPair, findKeyPair, keyPairNamed } from '../key-pairs.ts';
import { declareTags } from '../tags.ts';

interface Properties extends Tagged {
  KeyName: string;
  KeyType?: string;
  KeyFormat?: string;
  PublicKeyMaterial?: string;
}

/** Names the SSM parameter in which CloudFormation leaves the private half of a key that it made. */
function privateKeyParameter(keyPairId: string): string {
  return `/ec2/keypair/${keyPairId}`;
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
      const { region } = resource.stack;
      const { id } = addKeyPair(services.ec2.region(region), KeyName, material);
      resource.identify(KeyName);
      const value = material.privateKey;
      if (value) services.ssm.put(region, { name: privateKeyParameter(id), type: 'SecureString', value }, {});
    }
    return configure(resource, services);
  },

  update: configure,

  delete(resource, { ec2, ssm }) {
    const region = ec2.region(resource.stack.region);
    const stored = findKeyPair(region, resource.physicalId);
    if (!stored) return;
    region.keyPairs.delete(stored.id);
    ssm.delete(region.name, privateKeyParameter(stored.id));
  },

  nameProperty: 'KeyName',
};
