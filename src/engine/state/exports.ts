import type { Collection } from '../../store/collection.ts';
import type { Store } from '../../store/store.ts';
import { type ResolvedOutput, UNKNOWN } from '../../template/model.ts';
import { StackFailure } from '../errors.ts';
import type { StackIdentity } from './records.ts';

export interface Export {
  name: string;
  value: string;
  stackId: string;
  stackName: string;
}

export interface Import {
  exportName: string;
  path: string[];
}

/** Each region's exported values, and which stacks import them. */
export class Exports {
  private readonly exports: Collection<Export>;
  private readonly namesByExporter: Collection<string>;
  private readonly importerNames: Collection<string>;
  private readonly namesByImporter: Collection<string>;

  constructor(store: Store) {
    this.exports = store.collection('exports');
    this.namesByExporter = store.collection('stack-exports');
    this.importerNames = store.collection('export-importers');
    this.namesByImporter = store.collection('stack-imports');
  }

  find(region: string, name: string): Export | undefined {
    return this.exports.get(region, name);
  }

  list(region: string): Export[] {
    return this.exports.list(region);
  }

  importersOf(region: string, name: string): string[] {
    return this.importerNames.list(`${region}/${name}`);
  }

  /** Says why the stack cannot be deleted, if another imports from it. */
  deleteRefusal(stack: StackIdentity): string | undefined {
    for (const name of this.namesByExporter.list(stack.id)) {
      const importers = this.importersOf(stack.region, name);
      if (importers.length > 0) return `Delete canceled. ${inUse('delete', name, importers)}`;
    }
    return undefined;
  }

  /** Throws if one of these outputs has an export name that is taken. */
  checkNames(stack: StackIdentity, outputs: ResolvedOutput[]): void {
    const seen = new Set<string>();
    for (const { key, exportName } of outputs) {
      if (exportName === undefined) continue;
      const owner = seen.has(exportName) ? stack.name : this.otherExporter(stack, exportName);
      seen.add(exportName);
      if (owner === undefined) continue;
      throw new StackFailure(`Export with name ${exportName} is already exported by stack ${owner}`, {
        rule: 'duplicate-export',
        explanation: 'An export name can be used once in a region. Put the stack name into it.',
        path: ['Outputs', key, 'Export'],
      });
    }
  }

  /** Throws if these outputs would change or drop an export that is in use. Unknown values pass for now. */
  checkInUse(stack: StackIdentity, outputs: ResolvedOutput[]): void {
    for (const name of this.namesByExporter.list(stack.id)) {
      const output = outputs.find(({ exportName }) => exportName === name);
      if (output && [UNKNOWN, this.find(stack.region, name)?.value].includes(output.value)) continue;
      const importers = this.importersOf(stack.region, name);
      if (importers.length === 0) continue;
      throw new StackFailure(`Update canceled. ${inUse(output ? 'update' : 'delete', name, importers)}`, {
        rule: 'export-in-use',
        explanation: 'An imported export cannot change or go. Update the importing stacks to do without it first.',
        path: output ? ['Outputs', output.key] : ['Outputs'],
      });
    }
  }

  publish(stack: StackIdentity, outputs: ResolvedOutput[]): void {
    this.withdraw(stack);
    for (const { exportName: name, value } of outputs) {
      if (name === undefined) continue;
      this.exports.put(stack.region, name, { name, value, stackId: stack.id, stackName: stack.name });
      this.namesByExporter.put(stack.id, name, name);
    }
  }

  withdraw(stack: StackIdentity): void {
    for (const name of this.namesByExporter.list(stack.id)) this.exports.delete(stack.region, name);
    this.namesByExporter.clear(stack.id);
  }

  /** Protects these exports as well as those the stack imports already, which a rollback would need. */
  addImports(stack: StackIdentity, imports: Import[]): void {
    const missing = imports.find(({ exportName }) => !this.find(stack.region, exportName));
    if (missing) {
      throw new StackFailure(`No export named ${missing.exportName} found`, {
        rule: 'missing-export',
        explanation: `No stack in ${stack.region} exports ${missing.exportName}. Deploy the stack that does first.`,
        path: missing.path,
      });
    }
    this.protect(stack, imports);
  }

  setImports(stack: StackIdentity, imports: Import[]): void {
    for (const name of this.namesByImporter.list(stack.id)) {
      this.importerNames.delete(`${stack.region}/${name}`, stack.id);
    }
    this.namesByImporter.clear(stack.id);
    this.protect(stack, imports);
  }

  private protect(stack: StackIdentity, imports: Import[]): void {
    for (const { exportName } of imports) {
      this.importerNames.put(`${stack.region}/${exportName}`, stack.id, stack.name);
      this.namesByImporter.put(stack.id, exportName, exportName);
    }
  }

  private otherExporter(stack: StackIdentity, name: string): string | undefined {
    const existing = this.find(stack.region, name);
    return existing?.stackId === stack.id ? undefined : existing?.stackName;
  }
}

function inUse(verb: string, name: string, importers: string[]): string {
  return `Cannot ${verb} export ${name} as it is in use by ${importers.join(', ')}.`;
}
