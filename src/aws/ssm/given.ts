import type { GivenRequest } from '../../protocol/control/given.ts';
import { conflict, eachGiven, type PreparedGivens, requireSame } from '../common/given.ts';
import type { Services } from '../services.ts';

/** Prepares the given SSM parameters and documents. No message here shows a value. */
export function prepareGivens({ region, given }: GivenRequest, { ssm, kms, runCommand }: Services): PreparedGivens {
  return {
    make: (undo) => {
      for (const { name } of given.ssmDocuments) {
        if (runCommand.isRecorded(region, name)) continue;
        runCommand.recorded.put(region, name, true);
        undo.push(() => runCommand.recorded.delete(region, name));
      }
      eachGiven(given.ssmParameters, ({ name, value, type, key }) => {
        if (key && !kms.find(region, key)) throw new Error(`Its key ${key} is not among the given keys.`);
        const existing = ssm.find(region, name);
        if (existing) {
          if (existing.value !== value) throw conflict('another value', 'ssm delete-parameter');
          return requireSame('ssm delete-parameter', {
            'the type': [existing.type, type],
            'the key': [existing.keyId ?? 'none', key],
          });
        }
        ssm.put(region, { name, value, type, keyId: key, tier: 'Intelligent-Tiering' }, {});
        undo.push(() => ssm.delete(region, name));
      });
    },
  };
}
