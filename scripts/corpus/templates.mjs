import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseDocument } from 'yaml';

/** Each with as much of its document as can be read. Short forms lose their tags, and every scalar is text. */
export function findTemplates(folder) {
  return readdirSync(folder, { recursive: true })
    .filter((name) => /\.(json|ya?ml|template)$/.test(name))
    .sort((a, b) => a.localeCompare(b))
    .flatMap((name) => {
      const file = join(folder, name);
      const text = readFileSync(file, 'utf8');
      if (!/^\W*Resources\W*:/m.test(text) && !text.includes('"Resources"')) return [];
      return { file, document: parseDocument(text, { schema: 'failsafe', uniqueKeys: false }).toJS() ?? {} };
    });
}

/** The templates that could make an export, nearest to `file` first, each with the stack name that it would need. */
export function exportersOf(exportName, file, all) {
  const sharedLength = (other) => file.split('/').findIndex((part, index) => part !== other.split('/')[index]);
  return all
    .filter((template) => template.file !== file)
    .flatMap((template) =>
      Object.values(template.document.Outputs ?? {}).flatMap((output) => {
        const match = patternOf(output?.Export?.Name)?.exec(exportName);
        return match ? { template, stackName: match.groups?.stack } : [];
      }),
    )
    .sort((a, b) => sharedLength(b.template.file) - sharedLength(a.template.file));
}

function patternOf(name) {
  const text = name?.['Fn::Sub'] ?? name;
  if (typeof text !== 'string') return undefined;
  const literal = (part) => part.replace(/\W/g, '\\$&');
  return new RegExp(`^${text.split('${AWS::StackName}', 2).map(literal).join('(?<stack>[A-Za-z][\\w-]*)')}$`);
}
