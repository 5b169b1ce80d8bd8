import type { StaticOperationSchema } from '@smithy/types';
import type { Services } from '../aws/services.ts';
import type { ApiError } from '../lib/api-error.ts';
import type { HttpRequest, HttpResponse } from '../lib/http.ts';
import type { JsonObject } from '../lib/json.ts';
import type { Call } from './call.ts';

// This file has the types and helpers with which a service declares its API and its actions.

export type Protocol = 'query' | 'ec2-query' | 'json-1.0' | 'json-1.1';

/** How a call is authorised. Only a resource's policy can deny the account's own keys anything. */
export interface ActionOptions<Input> {
  /** The ARNs that the caller must be allowed to act on. The default, also for an empty list, is `*`. */
  resources?(input: Input, call: Call): string[];
  /** The policy attached to the resource, such as a queue's. */
  resourcePolicy?(input: Input, call: Call): JsonObject | undefined;
  /** Returns the condition keys beyond the global ones, for one of those ARNs. */
  context?(input: Input, call: Call, resource: string): Record<string, string | string[] | undefined>;
  /** The action's name in policies, where that differs: `SendMessage` for SendMessageBatch. */
  policyAction?: string;
  /** The gateway checks no policy: the action needs no permission, or its handler calls `authorize`. */
  authorizesItself?: boolean;
  /** An instance's identity may call it. The handler must check that the stack is the instance's own. */
  allowsInstance?: boolean;
}

export interface Action<Input = unknown> extends ActionOptions<Input> {
  name: string;
  schema: StaticOperationSchema;
  handle(input: Input, call: Call): unknown;
}

/** A service whose requests the gateway decodes, authenticates, authorises and answers. */
export interface SchemaApi {
  /** The signing name, which is also the prefix of its actions in policies. */
  name: string;
  protocol: Protocol;
  version: string;
  xmlNamespace?: string;
  /**
   * The Query protocol's code for each error, which all clients report. Only SQS, which speaks both protocols, has
   * these.
   */
  queryErrorCodes?: Record<string, string>;
  /** An earlier API with the same signing name, which a request chooses by its Version. */
  earlier?: SchemaApi;
  actions: ReadonlyMap<string, Action>;
  actionNames: string[];
}

/** A service that routes, authenticates and encodes for itself. */
export interface RawApi {
  name: string;
  actionNames: string[];
  handle(request: HttpRequest, services: Services): Promise<HttpResponse>;
  /** Encodes the errors that the gateway finds, for a service whose clients cannot read the usual forms. */
  writeError?: (error: ApiError, requestId: string) => HttpResponse;
}

export type Api = SchemaApi | RawApi;

/**
 * Declares an action. Inputs and outputs are the SDK's own types: timestamps are `Date`s and blobs are `Uint8Array`s.
 */
export function action<Input, Output>(
  schema: StaticOperationSchema,
  handle: (input: Input, call: Call) => Output | Promise<Output>,
  options: ActionOptions<Input> = {},
): Action<Input> {
  return { ...options, name: schema[2], schema, handle };
}

export function defineApi(definition: Omit<SchemaApi, 'actions' | 'actionNames'> & { actions: Action[] }): SchemaApi {
  const actions = new Map(definition.actions.map((each) => [each.name, each]));
  return { ...definition, actions, actionNames: [...actions.keys()] };
}
