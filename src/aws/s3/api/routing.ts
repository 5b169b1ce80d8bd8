import { NormalizedSchema } from '@smithy/core/schema';
import type { StaticStructureSchema } from '@smithy/types';
import { notImplemented } from '../errors.ts';
import type { Operation } from './operation.ts';
import type { S3Request } from './request.ts';

// This file finds the operation that a request's method, path, query and headers ask for.

/** Query parameters that turn a request into another operation. */
const SUBRESOURCES = new Set(
  `abac accelerate acl analytics annotation attributes cors delete encryption intelligent-tiering inventory legal-hold
   lifecycle location logging metadataConfiguration metadataTable metrics notification object-lock ownershipControls
   partNumber policy policyStatus publicAccessBlock replication requestPayment restore retention select session tagging
   torrent uploadId uploads versionId versioning versions website`.split(/\s+/),
);

interface Route {
  operation: Operation;
  method: string;
  level: Level;
  neededQuery: string[];
  neededHeaders: string[];
  knownQuery: string[];
}

type Level = 'service' | 'bucket' | 'object';

function routeOf(operation: Operation): Route {
  const [, , , traits, inputSchema] = operation.schema;
  const [method = '', uri = ''] = (traits as { http?: [string, string, number] }).http ?? [];
  const literals = [...new URLSearchParams(uri.split('?')[1]).keys()].filter((name) => name !== 'x-id');
  const input = NormalizedSchema.of(inputSchema);
  const members = new Map([...input.structIterator()].map(([name, member]) => [name, member.getMergedTraits()]));
  // The SDK lists a structure's required members first, and ends with their number.
  const required = [...members.values()].slice(0, (input.getSchema() as StaticStructureSchema)[6] ?? 0);
  return {
    operation,
    method,
    level: members.has('Key') ? 'object' : members.has('Bucket') ? 'bucket' : 'service',
    neededQuery: [...literals, ...required.flatMap((member) => member.httpQuery ?? [])],
    neededHeaders: required.flatMap((member) => member.httpHeader?.toLowerCase() ?? []),
    knownQuery: [...literals, ...[...members.values()].flatMap((member) => member.httpQuery ?? [])],
  };
}

/** Returns a function that picks, among the operations that a request satisfies, the one with the most requirements. */
export function createRouter(operations: Operation[]): (request: S3Request) => Operation {
  const demands = (route: Route): number => route.neededQuery.length + route.neededHeaders.length;
  const routes = operations.map(routeOf).sort((a, b) => demands(b) - demands(a));

  return ({ request: { method }, bucket, key, query, headers }) => {
    const level = key ? 'object' : bucket ? 'bucket' : 'service';
    const route = routes.find(
      (each) =>
        each.method === method &&
        each.level === level &&
        each.neededQuery.every((name) => query.has(name)) &&
        each.neededHeaders.every((name) => name in headers),
    );
    // A write to a subresource that we lack must never be taken for a write to the object itself.
    const writes = method !== 'GET' && method !== 'HEAD';
    const stray = [...query].find(
      ([name, value]) => !route?.knownQuery.includes(name) && (SUBRESOURCES.has(name) || (writes && value === '')),
    );
    if (route && !stray) return route.operation;
    throw notImplemented(`${method}${stray ? ` ?${stray[0]}` : ''} on the ${level}`);
  };
}
