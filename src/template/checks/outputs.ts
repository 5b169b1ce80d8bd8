import { isJsonObject, type JsonObject } from '../../protocol/json.ts';
import type { Problems } from '../diagnostic.ts';
import { callOf } from '../functions/call.ts';
import { checkKeys, checkMembers, checkText, formatError } from './sections.ts';

export function checkOutputs(document: JsonObject, problems: Problems): void {
  for (const [name, definition] of checkMembers(document, 'Outputs', problems)) {
    const path = ['Outputs', name];
    const { Value: value, Export: exported } = definition;
    if (value === undefined) {
      formatError(problems, path, 'Every Outputs member must contain a Value object', `${name} has no Value.`);
    }
    checkKeys(definition, ['Value', 'Description', 'Export', 'Condition'], 'output', path, problems);
    checkText(definition, 'Condition', path, problems);
    checkText(definition, 'Description', path, problems);
    if (!callOf(value)) checkText(definition, 'Value', path, problems);
    if (exported === undefined || callOf(exported)?.name === 'Fn::If') continue;
    if (isJsonObject(exported) && exported.Name !== undefined) {
      checkKeys(exported, ['Name'], 'export', [...path, 'Export'], problems);
    } else {
      formatError(
        problems,
        [...path, 'Export'],
        `Output ${name} is malformed. The Name field of Export is required.`,
        'Export takes an object with one key, Name.',
      );
    }
  }
}
