import type { DeployRequest } from '../protocol/control.ts';
import type { Client } from './client.ts';

export function supplyGivenFile(_client: Client, _file: string, _request: DeployRequest): Promise<void> {
  throw new Error('This is not implemented.');
}
