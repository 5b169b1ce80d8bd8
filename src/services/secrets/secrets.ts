import type { ServiceContext } from '../context.ts';

export class Secrets {
  constructor(readonly context: ServiceContext) {}
}
