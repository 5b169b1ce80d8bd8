const HEADER_BYTES = 8;
const STDERR = 2;

export interface Frame {
  stream: 'stdout' | 'stderr';
  data: Buffer;
}

/**
 * Splits the runtime's multiplexed output. Dockerode's own `demuxStream` ignores back-pressure; here nothing is read
 * until the consumer asks for more.
 */
export async function* readFrames(source: AsyncIterable<Buffer>): AsyncGenerator<Frame> {
  let pending: Buffer = Buffer.alloc(0);
  let stream: Frame['stream'] = 'stdout';
  let remaining = 0;
  for await (const chunk of source) {
    pending = pending.length > 0 ? Buffer.concat([pending, chunk]) : chunk;
    while (pending.length >= (remaining > 0 ? 1 : HEADER_BYTES)) {
      if (remaining === 0) {
        stream = pending[0] === STDERR ? 'stderr' : 'stdout';
        remaining = pending.readUInt32BE(4);
        pending = pending.subarray(HEADER_BYTES);
      } else {
        const data = pending.subarray(0, remaining);
        remaining -= data.length;
        pending = pending.subarray(data.length);
        yield { stream, data };
      }
    }
  }
}
