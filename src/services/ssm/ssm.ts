import type { ServiceContext } from '../context.ts';

export class Ssm {
  constructor(readonly context: ServiceContext) {}
}
