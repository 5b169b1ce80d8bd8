/** A map that forgets its oldest key to make room for a new one. */
export class BoundedMap<Key, Value> extends Map<Key, Value> {
  constructor(private readonly mostKeys: number) {
    super();
  }

  override set(key: Key, value: Value): this {
    this.delete(key);
    if (this.size >= this.mostKeys) this.delete(this.keys().next().value!);
    return super.set(key, value);
  }
}
