import type { DeployRequest } from '../../protocol/control.ts';
import type { Parts } from '../parts.ts';

export function plan(_parts: Parts, _request: DeployRequest): Promise<unknown> {
  throw new Error('This is not implemented.');
}
