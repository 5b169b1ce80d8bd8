import type { ServiceContext } from '../context.ts';

export class Sqs {
  constructor(readonly context: ServiceContext) {}
}
