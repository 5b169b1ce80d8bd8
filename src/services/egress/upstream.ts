import { lookup } from 'node:dns/promises';
import { request as httpRequest, type IncomingMessage } from 'node:http';
import { request as httpsRequest } from 'node:https';
import type { LookupFunction } from 'node:net';
import type { Readable } from 'node:stream';
import { addressTest, PRIVATE_RANGES } from '../../protocol/addresses.ts';
import { hostAddresses } from '../../protocol/host-addresses.ts';

const SILENCE_LIMIT_MS = 30_000;

export interface UpstreamRequest {
  method?: string;
  /** Path and query as the client spelled them, where that matters to a signature. */
  path?: string;
  headers?: Record<string, string>;
  body?: Readable;
  signal?: AbortSignal;
  /** For a host that the user chose, which may be on the local network. Any other must be on the internet. */
  trusted?: boolean;
}

/** One request from this machine to another, without following redirects or decoding the body. */
export async function requestUpstream(url: URL, options: UpstreamRequest): Promise<IncomingMessage> {
  const { method, path = url.pathname + url.search, headers, body, signal, trusted } = options;
  // A connection of its own, so that none opened for a trusted request is reused for another.
  const route = trusted ? {} : { agent: false, lookup: await publicLookup(url.hostname) };
  const send = url.protocol === 'https:' ? httpsRequest : httpRequest;
  return new Promise((resolve, reject) => {
    const request = send(url, { method, path, headers, signal, timeout: SILENCE_LIMIT_MS, ...route }, resolve);
    request.on('error', reject);
    request.on('timeout', () => request.destroy(new Error(`${url.host} was silent for ${SILENCE_LIMIT_MS / 1000} s`)));
    if (body) body.on('error', (error) => request.destroy(error)).pipe(request);
    else request.end();
  });
}

/** Resolves once and pins the answer, so that the address we checked is the one we connect to. */
async function publicLookup(hostname: string): Promise<LookupFunction> {
  const isPrivate = addressTest([...PRIVATE_RANGES, ...hostAddresses()]);
  const { address, family } = await lookup(hostname, { family: 4 });
  if (family !== 4 || isPrivate(address))
    throw new Error(`${hostname} is not on the internet: its address is ${address}`);
  return (_name, { all }, done) => process.nextTick(done, null, all ? [{ address, family }] : address, family);
}
