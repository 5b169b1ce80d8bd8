import { ApiError } from '../../lib/api-error.ts';
import type { Collection } from '../../store/collection.ts';
import type { Entity } from './model.ts';

export interface Kind {
  /** The resource type, as ARNs and DescribeTags name it. */
  type: string;
  prefix: string;
  /** The error code without `.NotFound`. */
  code: string;
  /** The words for it in errors, as in "The vpc ID 'vpc-1' does not exist". */
  noun: string;
}

/**
 * One region's documents of one kind. Every network plan and dependency check scans several tables, so each is read
 * from the store once and written through. Documents are shared: replace them, and never change them.
 */
export class Table<T extends Entity> {
  private cache: Map<string, T> | undefined;

  constructor(
    readonly kind: Kind,
    private readonly collection: Collection<T>,
    private readonly region: string,
    private readonly onChange: (vpcId: string) => void,
  ) {}

  /** Returns the documents, oldest first. */
  list(): T[] {
    return [...this.documents.values()];
  }

  inVpc(vpcId: string): T[] {
    return this.list().filter((document) => document.vpcId === vpcId);
  }

  find(id: string): T | undefined {
    return this.documents.get(id);
  }

  get(id: string): T {
    const document = this.find(id);
    if (document) return document;
    throw new ApiError(`${this.kind.code}.NotFound`, `The ${this.kind.noun} '${id}' does not exist`);
  }

  put(document: T): T {
    this.announce(this.find(document.id), document);
    this.documents.set(document.id, document);
    this.collection.put(this.region, document.id, document);
    return document;
  }

  update(id: string, changes: Partial<T>): T {
    return this.put({ ...this.get(id), ...changes });
  }

  delete(id: string): void {
    this.announce(this.find(id));
    this.documents.delete(id);
    this.collection.delete(this.region, id);
  }

  private get documents(): Map<string, T> {
    return (this.cache ??= new Map(this.collection.list(this.region).map((document) => [document.id, document])));
  }

  private announce(...versions: (T | undefined)[]): void {
    for (const version of versions) if (version?.vpcId) this.onChange(version.vpcId);
  }
}
