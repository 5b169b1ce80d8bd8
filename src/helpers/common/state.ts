import { formatValue } from '../../init/format-value.ts';
import { parseValue } from '../../init/parse-value.ts';
import type { Mapping, Value } from '../../init/value.ts';
import { APPLIED_METADATA_FILE } from '../../protocol/guest/init-calls.ts';
import { readText, writeStateFile } from './files.ts';

/** A JSON object on disk. One that is missing or corrupt counts as empty. */
export class StateFile {
  constructor(private readonly path: string) {}

  get(key: string): Value | undefined {
    return this.#read().get(key);
  }

  set(key: string, value: Value): void {
    writeStateFile(this.path, formatValue(this.#read().set(key, value)));
  }

  #read(): Mapping {
    try {
      const value = parseValue(readText(this.path));
      return value instanceof Map ? value : new Map();
    } catch {
      return new Map();
    }
  }
}

/** The Metadata that cfn-init last applied, by `ResourceDetail.key`. cfn-hup takes its baseline from it. */
export const appliedMetadata = new StateFile(APPLIED_METADATA_FILE);
