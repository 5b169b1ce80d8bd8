import type { ServiceContext } from '../context.ts';

export class Iam {
  constructor(readonly context: ServiceContext) {}

  findInstanceProfile(_nameOrArn: string): { arn: string; id: string; roleName?: string } | undefined {
    return undefined;
  }
}
