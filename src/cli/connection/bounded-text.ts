const LARGEST_MIB = 16;

/** Collects what a guest sends, and throws if that is more than a test could want. */
export class BoundedText {
  private readonly chunks: Buffer[] = [];
  private size = 0;

  add(chunk: Buffer): void {
    this.size += chunk.length;
    if (this.size > LARGEST_MIB * 1024 * 1024) throw new Error(`it sent more than ${LARGEST_MIB} MiB`);
    this.chunks.push(chunk);
  }

  get text(): string {
    return Buffer.concat(this.chunks).toString();
  }
}
