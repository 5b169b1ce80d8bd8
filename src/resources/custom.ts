import { ResourceFailure } from '../engine/contract.ts';
import type { Handler } from './handler.ts';

function refuse(): never {
  throw new ResourceFailure('Custom resources are not supported by Stackyard, which runs no Lambda functions.', {
    rule: 'unsupported',
    explanation: 'Its outcome cannot be known here. Put the resource under a condition to deploy the rest.',
    path: ['Type'],
  });
}

export const custom: Handler<unknown> = { create: refuse, update: refuse, delete() {} };
