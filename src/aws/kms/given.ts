import { randomUUID } from 'node:crypto';
import type { GivenRequest } from '../../protocol/control/given.ts';
import { eachGiven, type PreparedGivens } from '../common/given.ts';
import type { Services } from '../services.ts';
import { KEY_NAME, parseKeyName } from './kms.ts';

/** Prepares the given keys, which have the default policy. */
export function prepareGivens({ region: stackRegion, given }: GivenRequest, { kms }: Services): PreparedGivens {
  return {
    make: (undo) =>
      eachGiven(given.keys, ({ name, aliases, secrets }) => {
        if (!KEY_NAME.test(name)) throw new Error("Write a key's id or ARN, or alias/NAME.");
        const bare = aliases.find((alias) => !alias.startsWith('alias/'));
        if (bare !== undefined) throw new Error(`Write the alias ${bare} as alias/${bare}.`);
        const unknown = secrets.find((secret) => !given.secrets.some((each) => each.name === secret));
        if (unknown !== undefined) throw new Error(`${unknown} is not among the given secrets.`);
        const { region = stackRegion, id: named } = parseKeyName(name);
        const isAlias = named.startsWith('alias/');
        const id = isAlias ? (kms.aliases.get(region, named) ?? randomUUID()) : named;
        if (!kms.keys.get(region, id)) {
          const draft = kms.draft(region, id);
          kms.keys.put(region, id, { ...draft, ...(!isAlias && name !== id && { arn: name }), isGiven: true });
          undo.push(() => kms.keys.delete(region, id));
        }
        for (const alias of isAlias ? [named, ...aliases] : aliases) {
          const existing = kms.aliases.get(region, alias);
          if (existing === id) continue;
          if (existing) throw new Error(`${alias} is an alias of another key, ${existing}.`);
          kms.aliases.put(region, alias, id);
          undo.push(() => kms.aliases.delete(region, alias));
        }
      }),
  };
}
