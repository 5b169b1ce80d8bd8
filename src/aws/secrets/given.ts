import { randomUUID } from 'node:crypto';
import type { GivenRequest } from '../../protocol/control/given.ts';
import { conflict, eachGiven, type PreparedGivens, requireSame } from '../common/given.ts';
import type { Services } from '../services.ts';
import { addVersion } from './versions.ts';

const REMOVER = 'secretsmanager delete-secret --force-delete-without-recovery';

/** Prepares the given secrets. No message here shows a value. */
export function prepareGivens({ region, given }: GivenRequest, { secrets }: Services): PreparedGivens {
  return {
    make: (undo) =>
      eachGiven(given.secrets, ({ name, value }) => {
        const kmsKeyId = given.keys.find((key) => key.secrets.includes(name))?.name;
        const existing = secrets.find(region, name);
        if (existing) {
          if (secrets.reveal(region, { secretId: name }) !== value) throw conflict('another value', REMOVER);
          return requireSame(REMOVER, { 'the key': [existing.kmsKeyId ?? 'alias/aws/secretsmanager', kmsKeyId] });
        }
        const secret = { ...secrets.draft(region, name), kmsKeyId };
        addVersion(secret, randomUUID(), { text: value });
        secrets.save(secret);
        undo.push(() => secrets.destroy(secret));
      }),
  };
}
