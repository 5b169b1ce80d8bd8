import { isDeepStrictEqual } from 'node:util';
import type { Json } from '../../lib/json.ts';
import { isReadableProperty, resourceSchema } from '../../schemas/resource-schemas.ts';
import { TemplateError } from '../../template/diagnostic.ts';
import { type BoundTemplate, type ResolvedResource, type Resolver, UNKNOWN } from '../../template/model.ts';
import type { EngineState } from '../state/engine-state.ts';
import type { Import } from '../state/exports.ts';
import type { ResourceRecord } from '../state/records.ts';

export type Records = Pick<ReadonlyMap<string, ResourceRecord>, 'get'>;

/** Resolves references against deployed resources. A resource that is not among `records` is not known yet. */
export function resolverFor(engine: EngineState, region: string, records: Records): Resolver {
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

/**
 * Makes records give their present attributes. AWS reads an attribute when it is needed, and by then an instance may
 * have been given another address.
 */
export function withCurrentAttributes({ environment }: Pick<EngineState, 'environment'>, records: Records): Records {
  return {
    get(logicalId) {
      const record = records.get(logicalId);
      if (record?.physicalId === undefined) return record;
      const attributes = environment
        .handlerFor(record.type, record.recorded)
        .read?.(record.physicalId, environment.services);
      return attributes ? { ...record, attributes } : record;
    },
  };
}

/**
 * Resolves a resource against the present attributes of others. If only those attributes have changed since it was
 * deployed, it keeps its old values, because AWS sees no update in that.
 */
export function resolveWithCurrentAttributes(
  engine: EngineState,
  records: Records,
  logicalId: string,
  resolve: (records: Records) => ResolvedResource,
): ResolvedResource {
  const deployed = records.get(logicalId);
  const asBefore = deployed?.created ? attempt(() => resolve(records)) : undefined;
  const unchanged =
    isDeepStrictEqual(asBefore?.properties, deployed?.resolved.properties) &&
    isDeepStrictEqual(asBefore?.metadata, deployed?.resolved.metadata);
  return asBefore && unchanged ? asBefore : resolve(withCurrentAttributes(engine, records));
}

/**
 * Returns undefined for what cannot be evaluated. The same problem fails the deployment when its turn comes, as on AWS.
 */
export function attempt<T>(evaluate: () => T): T | undefined {
  try {
    return evaluate();
  } catch (error) {
    if (error instanceof TemplateError) return undefined;
    throw error;
  }
}

export function resolverBeforeDeployment(engine: EngineState, region: string): Resolver {
  return resolverFor(engine, region, new Map());
}

/**
 * Lists the exports a template imports. Their names cannot depend on resources, so they are known before it deploys.
 */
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
