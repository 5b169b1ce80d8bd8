import type { ServiceContext } from '../context.ts';
import type { KeyHolder } from './identity.ts';

export class Iam {
  constructor(readonly context: ServiceContext) {}

  findInstanceProfile(_nameOrArn: string): { arn: string; id: string; roleName?: string } | undefined {
    return undefined;
  }

  findKey(accessKeyId: string, sessionToken?: string): KeyHolder | undefined {
    const { rootKey } = this.context;
    if (sessionToken !== undefined || accessKeyId !== rootKey.accessKeyId) return undefined;
    return { secretAccessKey: rootKey.secretAccessKey, identity: { kind: 'root' } };
  }
}
