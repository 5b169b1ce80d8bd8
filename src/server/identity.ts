import { randomBytes, randomInt } from 'node:crypto';
import { HostError } from '../protocol/host-error.ts';
import type { AccessKey } from '../services/context.ts';
import type { Collection } from '../store/collection.ts';
import type { Store } from '../store/store.ts';

/** What makes a home itself. */
export interface Identity {
  serverId: string;
  secret: string;
  accountId: string;
  rootKey: AccessKey;
  /** Tried first, so that an endpoint in a user's shell stays good across restarts. */
  lastPort?: number;
}

const KEY_ALPHABET = 'ABCDEFGHIJKLMNOPQRSTUVWXYZ234567';

export class IdentityStore {
  private readonly identities: Collection<Identity>;

  constructor(store: Store) {
    this.identities = store.collection('identity');
  }

  /** An account id from the environment is kept, as ARNs hold it. Keys from there serve for this run only. */
  load(environment: NodeJS.ProcessEnv): Identity {
    const stored = this.identities.get('', '') ?? newIdentity();
    const accountId = environment.STACKYARD_ACCOUNT?.trim() || stored.accountId;
    if (!/^\d{12}$/.test(accountId)) {
      throw new HostError(`STACKYARD_ACCOUNT is "${accountId}", which is no account id.`, 'Set it to 12 digits.');
    }
    this.identities.put('', '', { ...stored, accountId });
    const rootKey = {
      accessKeyId: environment.STACKYARD_ACCESS_KEY_ID?.trim() || stored.rootKey.accessKeyId,
      secretAccessKey: environment.STACKYARD_SECRET_ACCESS_KEY?.trim() || stored.rootKey.secretAccessKey,
    };
    return { ...stored, accountId, rootKey };
  }

  rememberPort(lastPort: number): void {
    const stored = this.identities.get('', '');
    if (stored) this.identities.put('', '', { ...stored, lastPort });
  }
}

function newIdentity(): Identity {
  const letters = Array.from({ length: 16 }, () => KEY_ALPHABET[randomInt(KEY_ALPHABET.length)]);
  return {
    serverId: randomBytes(6).toString('hex'),
    secret: randomBytes(32).toString('hex'),
    accountId: '123456789012',
    rootKey: { accessKeyId: `AKIA${letters.join('')}`, secretAccessKey: randomBytes(20).toString('hex') },
  };
}
