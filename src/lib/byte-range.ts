/** A range of bytes that includes both its ends. */
export interface ByteRange {
  start: number;
  end: number;
}

/** Reads a Range header, which HTTP lets us ignore unless it is one well-formed range. It may start past the end. */
export function parseRange(header: string | undefined, size: number): ByteRange | undefined {
  const [, first, last] = /^bytes=(\d*)-(\d*)$/.exec(header ?? '') ?? [];
  if (!first) return last ? { start: Math.max(0, size - Number(last)), end: size - 1 } : undefined;
  if (last && Number(last) < Number(first)) return undefined;
  return { start: Number(first), end: Math.min(last ? Number(last) : size, size - 1) };
}
