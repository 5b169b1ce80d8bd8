import type { DeployRequest } from '../../protocol/control/control.ts';
import type { Given, GivenRequest } from '../../protocol/control/given.ts';
import { FILE_KEYS } from '../testing/checks-file.ts';
import { readGiven } from '../testing/read-given.ts';
import { readYamlFile } from '../testing/yaml-field.ts';
import type { Client } from './client.ts';

/** `up --given`. The file holds givens alone, or is a checks file, of which only `given` counts. */
export async function supplyGivenFile(client: Client, file: string, request: DeployRequest): Promise<void> {
  const root = await readYamlFile(file);
  const isChecksFile = root.entries().some(([key]) => key === 'given');
  await supplyGiven(client, await readGiven(isChecksFile ? root.object(FILE_KEYS).given : root), request);
}

export async function supplyGiven(client: Client, given: Given, { region, name }: DeployRequest): Promise<void> {
  const request: GivenRequest = { region, stack: name, given };
  (await client.send('POST', 'given', {}, request)).resume();
}
