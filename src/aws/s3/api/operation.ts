import type { StaticOperationSchema } from '@smithy/types';
import type { AnyCall } from '../../../api/auth/authorize.ts';
import type { HttpResponse } from '../../../lib/http.ts';
import type { ChunkSigner } from './aws-chunked.ts';
import type { S3Request } from './request.ts';

export type S3Call = S3Request & AnyCall & { chunkSigner?: ChunkSigner };

/** The SDK's type for the output, and anything to be said in HTTP's own terms instead. */
export type Reply<Output> = Output & { http?: Partial<HttpResponse> };

export interface Operation<Input = unknown> {
  schema: StaticOperationSchema;
  /**
   * The operation's action in policies, checked against the addressed bucket or object. It is null if the handler does
   * the checking.
   */
  permission: string | null;
  handle(input: Input, call: S3Call): Reply<object> | void | Promise<Reply<object> | void>;
}

export function operation<Input>(
  schema: StaticOperationSchema,
  permission: string | null,
  handle: Operation<Input>['handle'],
): Operation<Input> {
  return { schema, permission, handle };
}
