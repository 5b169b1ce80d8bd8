/** A mutex. It runs tasks one after another, whether or not the earlier ones fail. */
export class Serial {
  private readonly lastByKey = new Map<string, Promise<void>>();

  run<T>(task: () => Promise<T>): Promise<T> {
    return this.runFor('', task);
  }

  /** Waits only for the tasks with the same key. Tasks with different keys run side by side. */
  runFor<T>(key: string, task: () => Promise<T>): Promise<T> {
    const result = (this.lastByKey.get(key) ?? Promise.resolve()).then(task);
    const release = (): void => {
      if (this.lastByKey.get(key) === last) this.lastByKey.delete(key);
    };
    const last = result.then(release, release);
    this.lastByKey.set(key, last);
    return result;
  }

  get isIdle(): boolean {
    return this.lastByKey.size === 0;
  }
}
