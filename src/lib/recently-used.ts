/** Keeps what is slow to make, for the keys that were last asked for. The latest value stays, whatever its size. */
export class RecentlyUsed<Value> {
  private readonly entries = new Map<string, { value: Value; size: number }>();

  constructor(private readonly most: { count: number; size: number }) {}

  get(key: string, make: () => { value: Value; size: number }): Value {
    const entry = this.entries.get(key) ?? make();
    this.entries.delete(key);
    let total = entry.size;
    for (const [age, [older, { size }]] of [...this.entries].reverse().entries()) {
      total += size;
      if (age + 1 >= this.most.count || total > this.most.size) this.entries.delete(older);
    }
    this.entries.set(key, entry);
    return entry.value;
  }

  clear(): void {
    this.entries.clear();
  }
}
