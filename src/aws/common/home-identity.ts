import { randomBytes, randomInt } from 'node:crypto';
import { readFileSync, realpathSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { HostError } from '../../lib/host-error.ts';
import { DEFAULT_ACCOUNT } from '../../lib/regions.ts';
import type { Collection } from '../../store/collection.ts';
import type { Store } from '../../store/store.ts';
import type { AccessKey, HomeCopy } from './context.ts';

/** The ids and keys that are made once for each home. */
export interface Identity {
  /** Names the home's containers and volumes. No two homes may have the same. */
  serverId: string;
  secret: string;
  accountId: string;
  rootKey: AccessKey;
  /** This port is tried first, so that an endpoint in a user's shell stays good across restarts. */
  lastPort?: number;
  /** Where the home was last served. */
  place?: Place;
  copy?: HomeCopy;
}

interface Place {
  folder: string;
  /** The folder's device and inode, which stay when it is renamed. */
  inode: string;
}

/** Holds the server id where a copy of the home can read it. The store is locked while its server runs. */
const SERVER_ID_FILE = 'server-id';

const KEY_ALPHABET = 'ABCDEFGHIJKLMNOPQRSTUVWXYZ234567';

export class IdentityStore {
  private readonly identities: Collection<Identity>;

  constructor(store: Store) {
    this.identities = store.collection('identity');
  }

  /** An account id from the environment is kept, as ARNs hold it. Keys from there are kept by `rememberKey`. */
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

  /**
   * Notes where the home is, and must come before any use of its containers. A home that was moved or restored keeps its
   * server id, and so its guests. One whose original still exists gets a new id, and so never touches the original's.
   */
  claim(homeFolder: string, log: (message: string) => void): void {
    const stored = this.identities.get('', '') ?? newIdentity();
    const { dev, ino } = statSync(homeFolder, { bigint: true });
    const place = { folder: realpathSync(homeFolder), inode: `${dev}:${ino}` };
    const last = stored.place ?? place;
    const identity = { ...stored, place };
    if (last.folder !== place.folder && last.inode !== place.inode && mayHoldHome(last.folder, stored.serverId)) {
      identity.serverId = newServerId();
      identity.copy = { original: last.folder, noticedAt: Date.now() };
      log(`This home is a copy of ${last.folder}, which keeps the guests, databases and file systems that it made.`);
    }
    if (!mayHoldHome(homeFolder, identity.serverId))
      writeFileSync(join(homeFolder, SERVER_ID_FILE), identity.serverId, { mode: 0o600 });
    this.identities.put('', '', identity);
  }

  /** Keys that were replaced may have leaked, so they are forgotten, and no later start can return to them. */
  rememberKey(rootKey: AccessKey, log: (message: string) => void): void {
    const stored = this.identities.get('', '');
    if (!stored || isDeepStrictEqual(stored.rootKey, rootKey)) return;
    this.identities.put('', '', { ...stored, rootKey });
    log("The account's keys are now those that the variables gave, until the server is given others.");
  }

  rememberPort(lastPort: number): void {
    const stored = this.identities.get('', '');
    if (stored) this.identities.put('', '', { ...stored, lastPort });
  }
}

/** A folder that we may not read, such as another user's, is taken to hold it. */
function mayHoldHome(folder: string, serverId: string): boolean {
  try {
    return readFileSync(join(folder, SERVER_ID_FILE), 'utf8') === serverId;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EACCES';
  }
}

function newServerId(): string {
  return randomBytes(6).toString('hex');
}

function newIdentity(): Identity {
  const letters = Array.from({ length: 16 }, () => KEY_ALPHABET[randomInt(KEY_ALPHABET.length)]);
  return {
    serverId: newServerId(),
    secret: randomBytes(32).toString('hex'),
    accountId: DEFAULT_ACCOUNT,
    rootKey: { accessKeyId: `AKIA${letters.join('')}`, secretAccessKey: randomBytes(20).toString('hex') },
  };
}
