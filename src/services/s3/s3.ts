import type { ServiceContext } from '../context.ts';

export class S3 {
  constructor(readonly context: ServiceContext) {}
}
