import type { Collection } from '../../store/collection.ts';
import type { Store } from '../../store/store.ts';

const WINDOW_MS = 5 * 60_000;
const EXPIRED_PER_CALL = 2;

export interface Acceptance {
  id: string;
  sequenceNumber: string;
}

interface Entry extends Acceptance {
  key: string;
  at: number;
}

/** What each FIFO queue or topic has accepted in the last five minutes. */
export class Deduplication {
  private readonly byKey: Collection<Entry>;
  private readonly bySequence: Collection<Entry>;

  constructor(store: Store) {
    this.byKey = store.collection('fifo.by-key');
    this.bySequence = store.collection('fifo.by-sequence');
  }

  /** Accepts a message. A repeat gets the id and sequence number of the message that it repeats. */
  admit(ownerArn: string, key: string, id: string): Acceptance & { repeated: boolean } {
    const now = Date.now();
    const earlier = this.byKey.get(ownerArn, key);
    if (earlier && earlier.at > now - WINDOW_MS) return { ...earlier, repeated: true };

    const [last] = this.bySequence.before(ownerArn, 'z', 1);
    const sequence = BigInt(last?.sequenceNumber ?? 10n ** 19n) + 1n;
    const expired = this.bySequence.after(ownerArn, '', EXPIRED_PER_CALL).filter(({ at }) => at <= now - WINDOW_MS);
    for (const entry of earlier ? [earlier, ...expired] : expired) {
      this.byKey.delete(ownerArn, entry.key);
      this.bySequence.delete(ownerArn, entry.sequenceNumber);
    }
    const entry = { id, key, at: now, sequenceNumber: String(sequence) };
    this.byKey.put(ownerArn, key, entry);
    this.bySequence.put(ownerArn, entry.sequenceNumber, entry);
    return { ...entry, repeated: false };
  }

  forget(ownerArn: string): void {
    this.byKey.clear(ownerArn);
    this.bySequence.clear(ownerArn);
  }
}
