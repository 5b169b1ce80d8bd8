import { TemplateError } from '../template/diagnostic.ts';
import { type BoundTemplate, type Resolver, UNKNOWN } from '../template/model.ts';
import type { Engine } from './engine.ts';
import type { ResourceRecord } from './records.ts';

/** Resolves references against deployed resources. One that is not among them is not known yet. */
export function resolverFor(
  engine: Engine,
  region: string,
  records: Pick<ReadonlyMap<string, ResourceRecord>, 'get'>,
): Resolver {
  return {
    ref: (logicalId) => {
      const record = records.get(logicalId);
      return typeof record?.attributes.Ref === 'string' ? record.attributes.Ref : (record?.physicalId ?? UNKNOWN);
    },
    attribute: (logicalId, name) => {
      const attributes = records.get(logicalId)?.attributes;
      if (!attributes) return UNKNOWN;
      return Object.hasOwn(attributes, name) ? attributes[name] : undefined;
    },
    importValue: (exportName) => engine.exports.find(region, exportName)?.value,
  };
}

/** For outputs, which AWS reads at the end: by then an instance may have been given another address. */
export function asTheyAreNow(
  { environment }: Engine,
  records: ReadonlyMap<string, ResourceRecord>,
): Pick<ReadonlyMap<string, ResourceRecord>, 'get'> {
  return {
    get(logicalId) {
      const record = records.get(logicalId);
      if (record?.physicalId === undefined) return record;
      const attributes = environment.handlerFor(record.type).read?.(record.physicalId, environment.services);
      return attributes ? { ...record, attributes } : record;
    },
  };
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
    try {
      evaluate({
        ref: () => UNKNOWN,
        attribute: () => UNKNOWN,
        importValue: (exportName) => {
          if (exportName !== UNKNOWN) imports.push({ exportName, path });
          return UNKNOWN;
        },
      });
    } catch (error) {
      // The same problem fails that resource, or the outputs, when their turn comes.
      if (!(error instanceof TemplateError)) throw error;
    }
  };
  for (const { logicalId, definition } of template.resources.values()) {
    if (template.referencesOf(definition).some((reference) => reference.kind === 'import')) {
      collect(['Resources', logicalId], (resolver) => template.resolveResource(logicalId, resolver));
    }
  }
  collect(['Outputs'], (resolver) => template.resolveOutputs(resolver));
  return imports;
}
