import { randomBytes } from 'node:crypto';
import type { Collection } from '../../store/collection.ts';
import { checkChoice } from '../common/constraints.ts';
import type { ServiceContext } from '../common/context.ts';
import { GLOBAL, uniqueId } from './directory.ts';
import { noSuchEntity, quotaExceeded } from './errors.ts';
import type { User, UserKey } from './model.ts';

const MAX_KEYS = 2;

/** The long-lived keys of users. */
export class AccessKeys {
  private readonly keys: Collection<UserKey>;

  constructor(private readonly context: ServiceContext) {
    this.keys = context.store.collection('iam.access-key');
  }

  find(id: string): UserKey | undefined {
    return this.keys.get(GLOBAL, id);
  }

  get(id: string, user?: User): UserKey {
    const key = this.find(id);
    if (key && (!user || key.userName === user.name)) return key;
    throw noSuchEntity(`The Access Key with id ${id} cannot be found.`);
  }

  of(user: User): UserKey[] {
    return this.keys.list(GLOBAL).filter((key) => key.userName === user.name);
  }

  create(user: User): UserKey {
    if (this.of(user).length >= MAX_KEYS) throw quotaExceeded('AccessKeysPerUser', MAX_KEYS);
    const id = uniqueId('AKIA', randomBytes(16));
    const key: UserKey = {
      id,
      secret: randomBytes(30).toString('base64'),
      userName: user.name,
      status: 'Active',
      createdAt: Date.now(),
    };
    this.keys.put(GLOBAL, id, key);
    return key;
  }

  setStatus(key: UserKey, status: string): void {
    checkChoice('status', status, ['Active', 'Inactive']);
    this.keys.put(GLOBAL, key.id, { ...key, status: status as UserKey['status'] });
  }

  delete(id: string): void {
    this.keys.delete(GLOBAL, id);
    this.context.store.eraseDeleted();
  }
}
