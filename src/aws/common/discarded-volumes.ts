import type { Storage } from '../../compute/storage/storage.ts';
import { messageOf } from '../../lib/host-error.ts';
import type { Collection } from '../../store/collection.ts';
import type { ServiceContext } from './context.ts';

/**
 * The volumes of a service's deleted resources, until they are removed. A server that is killed, or that runs with
 * `--no-boot`, leaves them to the next. No volume is ever removed for merely being unknown.
 */
export class DiscardedVolumes {
  private readonly ids: Collection<string>;

  constructor(
    private readonly context: ServiceContext,
    private readonly service: string,
    private readonly storage: Storage | undefined,
  ) {
    this.ids = context.store.collection('discarded-volumes');
  }

  /** Call it in the same turn as the write that forgets the resource. */
  add(id: string): void {
    this.ids.put(this.service, id, id);
  }

  /** Logs its failures and never rejects, because the resources are gone whatever happens here. */
  async remove(ids: string[] = this.ids.list(this.service)): Promise<void> {
    if (!this.storage) return;
    for (const id of ids) {
      try {
        await this.context.store.synced();
        if (!this.ids.get(this.service, id)) continue;
        await this.storage.remove(id);
        this.ids.delete(this.service, id);
      } catch (error) {
        this.context.log(`The volume ${id} stays until the next start: ${messageOf(error)}`);
      }
    }
  }
}
