export type Values = (string | number)[];

export interface Connection {
  read(sql: string, values: Values): Record<string, string | number>[];
  write(sql: string, values: Values): void;
}

/** A document, and a number that is higher for one that was first put later. */
export type Placed<T> = [position: number, document: T];

const IN_SCOPE = 'FROM documents WHERE collection = ? AND scope = ?';
const BATCH = 128;

/** JSON documents of one kind, each under a scope (a region, a stack, a bucket) and a key. Reads return copies. */
export class Collection<T> {
  constructor(
    private readonly name: string,
    private readonly connection: Connection,
  ) {}

  get(scope: string, key: string): T | undefined {
    return this.select(`${IN_SCOPE} AND key = ?`, [scope, key])[0];
  }

  /** Lists a scope's documents in the order they were first put. */
  list(scope: string): T[] {
    return this.select(`${IN_SCOPE} ORDER BY position`, [scope]);
  }

  /** Returns the document that `list` would end with. */
  last(scope: string): T | undefined {
    return this.select(`FROM documents WHERE position = (SELECT max(position) ${IN_SCOPE})`, [scope])[0];
  }

  /** Lists every scope's documents in the order they were first put. */
  all(): T[] {
    return this.select('FROM documents WHERE collection = ? ORDER BY position', []);
  }

  /** Lists up to `limit` documents whose keys come after `key`, by their UTF-8 bytes. */
  after(scope: string, key: string, limit: number): T[] {
    return this.select(`${IN_SCOPE} AND key > ? ORDER BY key LIMIT ?`, [scope, key, limit]);
  }

  /** Lists up to `limit` documents whose keys come before `key`, the highest first. A member can be left unparsed. */
  before(scope: string, key: string, limit: number, without?: keyof T & string): T[] {
    const body = without && `json_remove(body, '$.${without}')`;
    return this.select(`${IN_SCOPE} AND key < ? ORDER BY key DESC LIMIT ?`, [scope, key, limit], body);
  }

  /** Yields a scope's documents from before a position, the last put first, reading them only as they are asked for. */
  *newestFirst(scope: string, before = Number.MAX_SAFE_INTEGER): Generator<Placed<T>> {
    yield* this.inBatches(`${IN_SCOPE} AND position < ?`, [scope], before, 'DESC');
  }

  /** Yields every scope's documents, the first put first, reading them only as they are asked for. */
  *oldestFirst(): Generator<Placed<T>> {
    yield* this.inBatches('FROM documents WHERE collection = ? AND position > ?', [], 0, 'ASC');
  }

  count(scope: string): number {
    return Number(this.connection.read(`SELECT count(*) AS total ${IN_SCOPE}`, [this.name, scope])[0]?.total);
  }

  put(scope: string, key: string, document: T): void {
    this.connection.write(
      `INSERT INTO documents (collection, scope, key, body) VALUES (?, ?, ?, ?)
       ON CONFLICT (collection, scope, key) DO UPDATE SET body = excluded.body`,
      [this.name, scope, key, JSON.stringify(document)],
    );
  }

  /** Replaces each of a scope's documents with what `change` makes of it. */
  rewrite(scope: string, change: (document: T) => T): void {
    for (const { key, body } of this.connection.read(`SELECT key, body ${IN_SCOPE}`, [this.name, scope])) {
      const changed = change(JSON.parse(body as string) as T);
      if (JSON.stringify(changed) !== body) this.put(scope, key as string, changed);
    }
  }

  delete(scope: string, key: string): void {
    this.connection.write(`DELETE ${IN_SCOPE} AND key = ?`, [this.name, scope, key]);
  }

  clear(scope: string): void {
    this.connection.write(`DELETE ${IN_SCOPE}`, [this.name, scope]);
  }

  private *inBatches(clause: string, values: Values, start: number, order: 'ASC' | 'DESC'): Generator<Placed<T>> {
    // The inner query sorts the index alone, so no other document is read.
    const positions = `SELECT position ${clause} ORDER BY position ${order} LIMIT ${BATCH}`;
    const sql = `SELECT position, body FROM documents WHERE position IN (${positions}) ORDER BY position ${order}`;
    for (let position = start, more = true; more; ) {
      const rows = this.connection.read(sql, [this.name, ...values, position]);
      for (const row of rows) yield [(position = row.position as number), JSON.parse(row.body as string) as T];
      more = rows.length === BATCH;
    }
  }

  private select(clause: string, values: Values, body = 'body'): T[] {
    const rows = this.connection.read(`SELECT ${body} AS body ${clause}`, [this.name, ...values]);
    return rows.map((row) => JSON.parse(row.body as string) as T);
  }
}
