import type { Http2Session, Http2Stream, IncomingHttpHeaders, OutgoingHttpHeaders } from 'node:http2';
import type { Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { PassThrough, type Readable, type Writable } from 'node:stream';
import { jsonLine } from './json-lines.ts';

const MESSAGE_HEADER = 'x-message';
const STREAM_WINDOW_BYTES = 256 * 1024;
const MAX_STREAMS = 4096;

/** A stream buffers one window at most, so the number of streams bounds a session's memory. */
export const SESSION_OPTIONS = {
  settings: { initialWindowSize: STREAM_WINDOW_BYTES, maxFrameSize: 64 * 1024, maxConcurrentStreams: MAX_STREAMS },
  maxSessionMemory: (2 * MAX_STREAMS * STREAM_WINDOW_BYTES) / 2 ** 20,
};

/** Makes room for every stream's window, so that stalled streams cannot use up the session's. */
export function widenWindow(session: Http2Session): void {
  session.setLocalWindowSize(MAX_STREAMS * STREAM_WINDOW_BYTES);
}

/** A message travels as one opaque header, so HTTP/2's rules never alter the guest's headers inside it. */
export function packMessage(message: unknown): OutgoingHttpHeaders {
  return { [MESSAGE_HEADER]: Buffer.from(JSON.stringify(message)).toString('base64') };
}

export function unpackMessage<T>(headers: IncomingHttpHeaders): T {
  return JSON.parse(Buffer.from(String(headers[MESSAGE_HEADER]), 'base64').toString()) as T;
}

export function writeLine(stream: Writable, message: unknown): void {
  if (stream.writable) stream.write(jsonLine(message));
}

export function readLines<T>(stream: Readable, onMessage: (message: T) => void): void {
  createInterface({ input: stream })
    .on('line', (line) => {
      // The last line of a stream that was cut may be a fragment.
      if (!stream.readableEnded) onMessage(JSON.parse(line) as T);
    })
    .on('error', () => {});
}

/** A stream's incoming bytes. Node ends a stream that was cut as it ends a whole one; this fails instead. */
export function bodyOf(stream: Http2Stream): Readable {
  const body = new PassThrough();
  const finish = (): void => {
    if (body.writableEnded) return;
    if (stream.readableEnded && !stream.rstCode) body.end();
    else body.destroy(new Error('The other end of the tunnel went away.'));
  };
  stream.on('end', finish).on('close', finish).pipe(body, { end: false });
  // Node ends a stream that brings no bytes even if nobody reads it yet.
  if (stream.readableEnded) finish();
  // What a reader gives up on is discarded, which lets the stream end. A reader that comes later still sees an error.
  return body.on('close', () => stream.resume()).on('error', () => {});
}

/** Carries a TCP connection over a stream. Each direction ends on its own, and a break on one side resets the other. */
export function splice(socket: Socket, stream: Http2Stream): void {
  const breakStream = (): void => {
    if (!socket.readableEnded || !socket.writableFinished) stream.destroy(new Error('The connection broke.'));
  };
  if (socket.destroyed) return breakStream();
  socket
    .on('error', () => {})
    .on('close', breakStream)
    .pipe(stream);
  bodyOf(stream)
    .on('error', () => resetSocket(socket))
    .pipe(socket);
  stream.on('close', () => {
    if (!socket.readableEnded && stream.rstCode) resetSocket(socket);
  });
}

export function resetSocket(socket: Socket): void {
  // The kernel refuses to reset a socket that is already shutting down.
  if (socket.writable) socket.resetAndDestroy();
  else socket.destroy();
}
