import { isAwsDocumentName } from '../../bootstrap/aws-documents.ts';
import {
  ASSOCIATION,
  contentFaultOf,
  DOCUMENT,
  PLACEHOLDER,
  RUN_SHELL_SCRIPT,
  stepsIn,
} from '../../bootstrap/documents.ts';
import type { Fault } from '../../bootstrap/fault.ts';
import { isKnown } from '../../bootstrap/text.ts';
import { placeOf } from '../../bootstrap/traced.ts';
import { didYouMean } from '../../template/suggest.ts';
import { objectOf, textOf } from '../../template/values.ts';
import { contentOf, documentNamedBy, scriptsOf } from '../documents.ts';
import { warning } from '../finding.ts';
import type { Machines } from '../machines.ts';
import type { Stack } from '../stack.ts';

/** The actions that run here, and those that the agent skips on Linux or that change nothing. */
const ACTIONS = [
  RUN_SHELL_SCRIPT,
  ...'downloadContent runDocument configurePackage updateSsmAgent softwareInventory refreshAssociation applications cloudWatch psModule updateAgent'
    .split(' ')
    .map((name) => `aws:${name}`),
];

/** Documents that Systems Manager refuses or that do not run here, and associations that do not fit their documents. */
export function documentFaults({ stack }: Machines): Fault[] {
  return [
    ...stack.ofType(DOCUMENT).flatMap((logicalId) => contentFaults(stack, logicalId)),
    ...stack.ofType(ASSOCIATION).flatMap((logicalId) => associationFaults(stack, logicalId)),
  ];
}

function contentFaults(stack: Stack, logicalId: string): Fault[] {
  const traced = contentOf(stack, logicalId);
  if (!traced) return [];
  const content = objectOf(traced.json);
  const fault = contentFaultOf(content);
  if (
    fault &&
    isKnown(fault.message) &&
    !Object.values(content).some((each) => !isKnown(textOf(each) ?? '') && each !== content.description)
  ) {
    return [{ rule: 'document-content', place: placeOf(traced, fault.path), message: fault.message, certain: true }];
  }
  const unrun = stepsIn(content)
    .filter(
      ({ action, precondition }) =>
        action && isKnown(action) && !ACTIONS.includes(action) && !/windows/i.test(JSON.stringify(precondition ?? {})),
    )
    .map(({ action, path }) =>
      warning(
        'document-not-run',
        placeOf(traced, path),
        `Stackyard does not run the action ${action}.${didYouMean(action, ACTIONS)}`,
      ),
    );
  const names = Object.keys(objectOf(content.parameters));
  const undeclared = scriptsOf(stack, logicalId).flatMap(({ text }) =>
    // Go's templates, as in `docker inspect`, have words of their own in braces.
    [...text.value.matchAll(PLACEHOLDER)]
      .filter(([, name]) => name !== 'end' && name !== 'else')
      .slice(0, 1)
      .map(({ 1: name = '', index }) =>
        warning(
          'document-parameter',
          text.placeAt(index),
          `The document declares no parameter ${name}.${didYouMean(name, names)}`,
        ),
      ),
  );
  return [...unrun, ...undeclared];
}

function associationFaults(stack: Stack, logicalId: string): Fault[] {
  const name = stack.valueAt(logicalId, 'Properties', 'Name');
  const document = documentNamedBy(stack, logicalId);
  if (!name) return [];
  if (!document) {
    const written = name.text?.value ?? '';
    const message = `Stackyard does not run ${written}, so this association is only recorded.`;
    return isKnown(written) && isAwsDocumentName(written) ? [warning('document-not-run', name, message)] : [];
  }
  const given = stack.valueAt(logicalId, 'Properties', 'Parameters');
  const { parameters = {} } = document.content;
  if ((given && !given.members) || typeof parameters === 'string') return [];
  const declared = objectOf(parameters);
  const names = Object.keys(declared);
  const refuse = (place: Fault['place'], message: string): Fault => ({
    rule: 'document-parameter',
    place,
    message,
    certain: true,
  });
  const unknown = [...(given?.members ?? [])].filter(([key]) => !names.includes(key));
  if (unknown.length > 0)
    return unknown.map(([key, value]) =>
      refuse(value, `The document has no parameter ${key}.${didYouMean(key, names)}`),
    );
  return names
    .filter((key) => objectOf(declared[key]).default === undefined && !given?.members?.has(key))
    .map((key) => refuse(given ?? name, `The document needs a value for ${key}.`));
}
