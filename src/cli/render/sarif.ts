import { relative, sep } from 'node:path';
import { pathToFileURL } from 'node:url';
import { RULES } from '../../check/catalogue.ts';
import type { FileFinding } from '../../check/finding.ts';
import type { Json } from '../../lib/json.ts';

export function sarifOf(findings: FileFinding[]): Json {
  const ids = [...new Set(findings.map(({ rule }) => rule))];
  const rules = ids.map((id) => ({ id, shortDescription: { text: RULES.get(id) ?? id } }));
  const results = findings.map(({ file, line, column, severity, rule, message }) => ({
    ruleId: rule,
    ruleIndex: ids.indexOf(rule),
    level: severity,
    // SARIF reads single braces as placeholders.
    message: { text: message.replace(/[{}]/g, '$&$&') },
    locations: [
      {
        physicalLocation: { artifactLocation: { uri: uriOf(file) }, region: { startLine: line, startColumn: column } },
      },
    ],
  }));
  return {
    $schema: 'https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json',
    version: '2.1.0',
    runs: [{ tool: { driver: { name: 'Stackyard', rules } }, columnKind: 'utf16CodeUnits', results }],
  };
}

/** A file below the current folder gets a relative URI, by which code scanning finds it in a repository. */
function uriOf(file: string): string {
  const steps = relative('', file).split(sep);
  return steps[0] === '..' ? pathToFileURL(file).href : steps.map(encodeURIComponent).join('/');
}
