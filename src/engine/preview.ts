import { isDeepStrictEqual } from 'node:util';
import type { Json } from '../protocol/json.ts';
import { isReadableProperty } from '../schemas/readable-properties.ts';
import { resourceSchema } from '../schemas/resource-schemas.ts';
import { TemplateError } from '../template/diagnostic.ts';
import { type BoundTemplate, type ResolvedResource, type Resolver, UNKNOWN } from '../template/model.ts';
import type { Engine } from './engine.ts';
import type { ResourceRecord } from './records.ts';

export type Records = Pick<ReadonlyMap<string, ResourceRecord>, 'get'>;

/** Resolves references against deployed resources. One that is not among them is not known yet. */
export function resolverFor(engine: Engine, region: string, records: Records): Resolver {
  return {
    ref: (logicalId) => {
      const record = records.get(logicalId);
      return typeof record?.attributes.Ref === 'string' ? record.attributes.Ref : (record?.physicalId ?? UNKNOWN);
    },
    attribute: (logicalId, name) => {
      const record = records.get(logicalId);
      if (!record) return UNKNOWN;
      return Object.hasOwn(record.attributes, name) ? record.attributes[name] : propertyOf(record, name);
    },
    importValue: (exportName) => engine.exports.find(region, exportName)?.value,
  };
}

function propertyOf({ type, properties, physicalId }: ResourceRecord, name: string): Json | undefined {
  if (!isReadableProperty(type, name)) return undefined;
  return isDeepStrictEqual(resourceSchema(type)?.primaryIdentifier, [name]) ? physicalId : properties[name];
}

/** AWS reads an attribute when it is needed, and by then an instance may have been given another address. */
export function asTheyAreNow({ environment }: Engine, records: Records): Records {
  return {
    get(logicalId) {
      const record = records.get(logicalId);
      if (record?.physicalId === undefined) return record;
      const attributes = environment.handlerFor(record.type).read?.(record.physicalId, environment.services);
      return attributes ? { ...record, attributes } : record;
    },
  };
}

/**
 * Resolves a resource with attributes as they are now. One that was deployed before they changed, and is otherwise the
 * same, stays as it is: that is no update.
 */
export function resolveAfresh(
  engine: Engine,
  records: Records,
  logicalId: string,
  resolve: (records: Records) => ResolvedResource,
): ResolvedResource {
  const deployed = records.get(logicalId);
  const asBefore = deployed?.created ? attempt(() => resolve(records)) : undefined;
  const unchanged =
    isDeepStrictEqual(asBefore?.properties, deployed?.resolved.properties) &&
    isDeepStrictEqual(asBefore?.metadata, deployed?.resolved.metadata);
  return asBefore && unchanged ? asBefore : resolve(asTheyAreNow(engine, records));
}

/** Undefined for what cannot be evaluated. The same problem fails the deployment when its turn comes, as on AWS. */
export function attempt<T>(evaluate: () => T): T | undefined {
  try {
    return evaluate();
  } catch (error) {
    if (error instanceof TemplateError) return undefined;
    throw error;
  }
}

export function unknownResources(engine: Engine, region: string): Resolver {
  return resolverFor(engine, region, new Map());
}

export interface Import {
  exportName: string;
  path: string[];
}

/** The exports a template imports. Their names cannot depend on resources, so they are known before it deploys. */
export function importsOf(template: BoundTemplate): Import[] {
  const imports: Import[] = [];
  const collect = (path: string[], evaluate: (resolver: Resolver) => unknown): void => {
    const importValue = (exportName: string): string => {
      if (exportName !== UNKNOWN) imports.push({ exportName, path });
      return UNKNOWN;
    };
    attempt(() => evaluate({ ref: () => UNKNOWN, attribute: () => UNKNOWN, importValue }));
  };
  for (const { logicalId, definition } of template.resources.values()) {
    if (template.referencesOf(definition).some((reference) => reference.kind === 'import')) {
      collect(['Resources', logicalId], (resolver) => template.resolveResource(logicalId, resolver));
    }
  }
  collect(['Outputs'], (resolver) => template.resolveOutputs(resolver));
  return imports;
}
