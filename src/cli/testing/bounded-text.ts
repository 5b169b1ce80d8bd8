const LARGEST_MIB = 16;

/** All that a guest sends, unless that is more than a check could want. */
export async function boundedText(chunks: AsyncIterable<Buffer>): Promise<string> {
  const kept: Buffer[] = [];
  let size = 0;
  for await (const chunk of chunks) {
    size += chunk.length;
    if (size > LARGEST_MIB * 1024 * 1024) throw new Error(`it sent more than ${LARGEST_MIB} MiB`);
    kept.push(chunk);
  }
  return Buffer.concat(kept).toString();
}
