import { isUtf8 } from 'node:buffer';
import { EventEmitter } from 'node:events';
import type { Json } from '../lib/json.ts';
import { MASK } from '../lib/mask.ts';
import { maskerOf } from '../lib/masking/masker.ts';
import { RecentlyUsed } from '../lib/recently-used.ts';
import type { Collection } from './collection.ts';
import { newSealingKey, seal, unseal } from './sealing.ts';
import type { Store } from './store.ts';

export type Masker = (text: string) => string;

/** Guests that belong to no stack share their secrets under this id. */
export const NO_STACK = '';

interface SealedSecret {
  sealed: string;
  /** When a temporary key stops working, in epoch milliseconds. */
  expiresAt?: number | undefined;
  deleted?: boolean;
}

/**
 * The maskers last used, by their sealed secrets. One takes far longer to build than to run on a line, and up to a
 * hundred times the memory of those secrets' characters.
 */
const maskers = new RecentlyUsed<Masker>({ count: 8, size: 250_000 });

/**
 * Knows the secrets that each family of stacks and its guests have had, and masks them in text. A guest can print a
 * secret after its deletion, so the record must outlast it, and is kept encrypted under a key of the family's.
 */
export class Redactor extends EventEmitter<{ deleted: [rootId: string] }> {
  private readonly secrets: Collection<SealedSecret>;
  private readonly keys: Collection<{ rootId: string; key: string }>;
  private readonly roots: Collection<string>;

  constructor(private readonly store: Store) {
    super();
    this.secrets = store.collection('sealed-secrets');
    this.keys = store.collection('sealing-keys');
    this.roots = store.collection('stack-secret-roots');
  }

  /** A parent may pass a secret to a child's plain parameter, so a family shares one list. */
  adopt(stackId: string, parentId: string): void {
    this.roots.put('', stackId, this.rootOf(parentId));
  }

  remember(stackId: string, secret: string, expiresAt?: number): void {
    if (secret.trim() === '') return;
    const rootId = this.rootOf(stackId);
    let key = this.keys.get('', rootId)?.key;
    if (key === undefined) this.keys.put('', rootId, { rootId, key: (key = newSealingKey()) });
    const sealed = seal(key, secret);
    if (!this.secrets.get(rootId, sealed)) this.secrets.put(rootId, sealed, { sealed, expiresAt });
  }

  forget(stackId: string): void {
    this.secrets.clear(stackId);
    this.keys.delete('', stackId);
    this.roots.delete('', stackId);
    // A masker holds its secrets in the clear.
    maskers.clear();
  }

  /** A guest is given new temporary keys for as long as it runs, and one that has expired opens nothing. */
  forgetExpired(rootId: string): void {
    for (const { sealed, expiresAt = Infinity } of this.secrets.list(rootId)) {
      if (expiresAt < Date.now()) this.secrets.delete(rootId, sealed);
    }
  }

  /** Notes that these values were deleted from their service, so that no plain copy of them is kept. */
  noteDeleted(values: string[]): void {
    for (const { rootId, key } of this.keys.all()) {
      const had = values.flatMap((value) => this.secrets.get(rootId, seal(key, value)) ?? []);
      for (const record of had) this.secrets.put(rootId, record.sealed, { ...record, deleted: true });
      if (had.length > 0) this.emit('deleted', rootId);
    }
    this.store.eraseDeleted();
  }

  /** The ids of the root stacks that have secrets. */
  rootIds(): string[] {
    return this.keys.all().map(({ rootId }) => rootId);
  }

  hasSecrets(stackId: string): boolean {
    return this.keys.get('', this.rootOf(stackId)) !== undefined;
  }

  redact(stackId: string, text: string): string {
    return this.maskerFor(stackId)(text);
  }

  maskerFor(stackId: string): Masker {
    const rootId = this.rootOf(stackId);
    return this.maskerOf(rootId, this.secrets.list(rootId));
  }

  /** Masks the secrets of several families, as a function that serves another stack may print them. */
  maskerForAll(stackIds: string[]): Masker {
    const all = [...new Set(stackIds.map((id) => this.rootOf(id)))].map((id) => this.maskerFor(id));
    return (text) => all.reduce((masked, mask) => mask(masked), text);
  }

  /** Masks the deleted secrets alone. It is for text that is stored, which the diagnosis needs as whole as can be. */
  deletedMaskerFor(stackId: string): Masker {
    const rootId = this.rootOf(stackId);
    return this.maskerOf(
      rootId,
      this.secrets.list(rootId).filter(({ deleted }) => deleted),
    );
  }

  /** Lists the stack's secrets that `maskedValue` would hide in a value. */
  secretsIn(stackId: string, value: string): string[] {
    if (maskedValue(value, this.maskerFor(stackId)) === value) return [];
    const rootId = this.rootOf(stackId);
    const secrets = this.unsealed(rootId, this.secrets.list(rootId));
    return secrets.filter((secret) => maskedValue(value, maskerOf([secret])) !== value);
  }

  private maskerOf(rootId: string, records: SealedSecret[]): Masker {
    if (records.length === 0) return maskerOf([]);
    const id = records.map(({ sealed }) => sealed).join();
    return maskers.get(id, () => ({ value: maskerOf(this.unsealed(rootId, records)), size: id.length }));
  }

  private unsealed(rootId: string, records: SealedSecret[]): string[] {
    const key = this.keys.get('', rootId)?.key;
    return key === undefined ? [] : records.map(({ sealed }) => unseal(key, sealed));
  }

  private rootOf(stackId: string): string {
    return this.roots.get('', stackId) ?? stackId;
  }
}

/** Masks the value of a property. Base64 that holds a secret, as user data may, is masked whole. */
export function maskedValue(value: string, mask: Masker): string {
  const text = decoded(value);
  return mask(text) === text ? mask(value) : MASK;
}

/** The result is empty unless the value is text in base64. */
function decoded(value: string): string {
  if (value.length % 4 !== 0 || !/^[a-z\d+/]+=*$/i.test(value)) return '';
  const bytes = Buffer.from(value, 'base64');
  return isUtf8(bytes) ? bytes.toString() : '';
}

export function maskedJson(value: Json, mask: Masker): string {
  return JSON.stringify(value, (_, member: unknown) =>
    typeof member === 'string' ? maskedValue(member, mask) : member,
  );
}

/** Copies a record, and masks every string in the named members. */
export function maskedMembers<T extends object>(record: T, names: readonly (keyof T)[], mask: Masker): T {
  const present = names.filter((name) => record[name] !== undefined);
  const masked = present.map((name) => [name, JSON.parse(maskedJson(record[name] as Json, mask)) as Json]);
  return { ...record, ...(Object.fromEntries(masked) as Partial<T>) };
}
