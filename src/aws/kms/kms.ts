import { arn } from '../../lib/regions.ts';
import type { Collection } from '../../store/collection.ts';
import type { Store } from '../../store/store.ts';

/** A key's id or an alias, or the ARN of either. */
export const KEY_NAME = /^(arn:[\w-]+:kms:[\w-]+:\d{12}:(key\/)?)?(alias\/[\w/-]+|[\da-f-]{36}|mrk-[\da-f]{32})$/;

export interface Key {
  id: string;
  region: string;
  arn: string;
  /** The text of its policy. */
  policy: string;
  enabled: boolean;
  /** Only a symmetric key for encryption can protect another service's data. */
  isSymmetric: boolean;
  /** A given key stands for one whose real policy nobody has said. */
  isGiven?: boolean;
}

/** What a name for a key leads to. `managed` is a key whose use needs no permission, such as `alias/aws/ssm`. */
export type FoundKey = Key | 'managed' | undefined;

/** KMS's keys and aliases. They are records: nothing is encrypted with them. */
export class Kms {
  readonly keys: Collection<Key>;
  /** The id of each alias's key, by region and `alias/NAME`. */
  readonly aliases: Collection<string>;
  /** The names that format 1 knew keys by, when none had to exist. */
  private readonly recorded: Collection<boolean>;

  constructor(
    store: Store,
    private readonly accountId: string,
  ) {
    this.keys = store.collection('kms.keys');
    this.aliases = store.collection('kms.aliases');
    this.recorded = store.collection('kms.recorded');
  }

  /** `name` is a key's id or an alias, or the ARN of either. An ARN's account is not compared, so that givens keep their own. */
  find(region: string, name: string): FoundKey {
    const { region: home = region, id } = parseKeyName(name);
    const key = home === region ? this.keys.get(region, this.aliases.get(region, id) ?? id) : undefined;
    const isManaged = id.startsWith('alias/aws/') || this.recorded.get('', id) || this.recorded.get('', name);
    return key ?? (isManaged ? 'managed' : undefined);
  }

  /** Builds a key with the default policy, which leaves every decision to IAM. The caller saves it. */
  draft(region: string, id: string): Key {
    const account = this.accountId;
    const root = arn({ service: 'iam', account, resource: 'root', partitionFrom: region });
    const Statement = [{ Effect: 'Allow', Principal: { AWS: root }, Action: 'kms:*', Resource: '*' }];
    const policy = JSON.stringify({ Version: '2012-10-17', Statement });
    const keyArn = arn({ service: 'kms', region, account, resource: `key/${id}` });
    return { id, region, arn: keyArn, policy, enabled: true, isSymmetric: true };
  }
}

/** The id is a key's, or `alias/NAME`. Only an ARN has a region. */
export function parseKeyName(name: string): { region?: string; id: string } {
  const [, region, id = name] = /^arn:[\w-]+:kms:([\w-]+):\d*:(?:key\/)?(.+)/.exec(name) ?? [];
  return { region, id };
}

/** Says why a key cannot protect data in a region, or gives undefined if it can. */
export function whyUnusable(key: FoundKey, region: string, name: string): string | undefined {
  if (key === 'managed') return undefined;
  if (key?.enabled === false) return `The key ${name} is disabled.`;
  if (key) return key.isSymmetric ? undefined : `The key ${name} is not a symmetric key for encryption.`;
  const home = parseKeyName(name).region ?? region;
  if (home !== region) return `The key is in ${home}, and only one in ${region} can be used.`;
  return `There is no key ${name} in ${region}. Declare it in a template, or list it under keys in a --given file.`;
}
