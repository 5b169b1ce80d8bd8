import type { Readable } from 'node:stream';
import type { ApiError } from './api-error.ts';

/** A request as it came, from the server's own port or from a guest through its router. */
export interface HttpRequest {
  method: string;
  /** The path and query, not normalised or decoded: signatures and S3 keys need them as sent. */
  url: string;
  /** The headers by lower-case name, `host` included. Repeated headers are joined with commas. */
  headers: Record<string, string>;
  body: Readable;
  scheme: 'http' | 'https';
  /** The address of the connection's other end. */
  remoteAddress?: string;
  /** The instance whose link the request came by. The router vouches for it; a guest cannot forge it. */
  instanceId?: string;
  /** The VPC endpoint that it came through, if any. */
  vpcEndpointId?: string;
  /** Whether the request came to the port that other machines reach, where nothing is done without a key. */
  fromNetwork?: true;
  /** Aborted when the client goes away. */
  closed: AbortSignal;
}

export interface HttpResponse {
  status: number;
  headers?: Record<string, string>;
  body?: string | Uint8Array | Readable;
  /** The error that the body reports, for the server's own use. */
  refusal?: ApiError;
}

export type HttpHandler = (request: HttpRequest) => Promise<HttpResponse>;
