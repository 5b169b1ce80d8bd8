import { randomUUID } from 'node:crypto';
import type { GivenRequest } from '../../protocol/given.ts';
import { addVersion } from '../secrets/versions.ts';
import type { Services } from '../services.ts';
import { conflict, eachGiven, requireSame } from './conflict.ts';

/** SSM parameters and secrets. No message here shows a value. */
export function supplyValues({ ssm, secrets }: Services, { region, given }: GivenRequest, undo: (() => void)[]): void {
  eachGiven(given.ssmParameters, ({ name, value, type }) => {
    const existing = ssm.find(region, name);
    if (existing) {
      if (existing.value !== value) throw conflict('another value', 'ssm delete-parameter');
      return requireSame('ssm delete-parameter', { 'the type': [existing.type, type] });
    }
    ssm.put(region, { name, value, type, tier: 'Intelligent-Tiering' }, {});
    undo.push(() => ssm.delete(region, name));
  });

  eachGiven(given.secrets, ({ name, value }) => {
    if (secrets.find(region, name)) {
      if (secrets.reveal(region, { secretId: name }) === value) return;
      throw conflict('another value', 'secretsmanager delete-secret --force-delete-without-recovery');
    }
    const secret = secrets.draft(region, name);
    addVersion(secret, randomUUID(), { text: value });
    secrets.save(secret);
    undo.push(() => secrets.destroy(secret));
  });
}
