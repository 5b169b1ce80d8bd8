import { UNKNOWN } from '../../template/model.ts';
import { offer } from '../../template/suggest.ts';
import type { Field } from './yaml-field.ts';

// A parameter's value may be the output of a needed stack. Until that stack is deployed the value holds a reference,
// which begins with the mark of an unknown value, so that whatever reads the template beforehand takes it for one.

const REFERENCE = /\{\{[^{}]+\}\}<([a-z][a-z\d-]*)\.([a-z\d]+)>/gi;

/** Reads text, or `{stack, output}`, or a list of either. */
export function readParameterValue(field: Field): string {
  return (field.isList ? field.list() : [field])
    .map((item) => (item.isMapping ? readReference(item) : item.text()))
    .join(',');
}

function readReference(field: Field): string {
  const { stack, output } = field.object(['stack', 'output']);
  const reference = `${UNKNOWN}<${stack?.text() ?? field.missing('stack')}.${output?.text() ?? field.missing('output')}>`;
  return reference.match(REFERENCE)?.[0] === reference ? reference : field.fail('No stack or output can be named so.');
}

/** Puts in the outputs, which `stacks` has by the name of their stack. */
export function withOutputs(
  parameters: Record<string, string>,
  stacks: Map<string, Record<string, string>>,
): Record<string, string> {
  const resolved = Object.entries(parameters).map(([key, value]) => {
    const outputOf = (text: string, stack: string, output: string): string => {
      if (!text.startsWith(UNKNOWN)) return text;
      const outputs = stacks.get(stack);
      if (outputs && Object.hasOwn(outputs, output)) return outputs[output]!;
      const problem = outputs
        ? `which has no output ${output}.${offer(output, Object.keys(outputs))}`
        : `which is not among the needs before it.${offer(stack, [...stacks.keys()])}`;
      throw new Error(`The parameter ${key} is to come from the stack ${stack}, ${problem}`);
    };
    return [key, value.replace(REFERENCE, outputOf)] as const;
  });
  return Object.fromEntries(resolved);
}
