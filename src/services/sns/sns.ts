import type { ServiceContext } from '../context.ts';
import type { Sqs } from '../sqs/sqs.ts';

export class Sns {
  constructor(
    readonly context: ServiceContext,
    readonly sqs: Sqs,
  ) {}
}
