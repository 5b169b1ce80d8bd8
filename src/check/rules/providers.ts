import type { Fault } from '../../bootstrap/fault.ts';
import { isCustomType } from '../../template/checks/resources.ts';
import { didYouMean } from '../../template/suggest.ts';
import type { Stack } from '../stack.ts';

const FUNCTION = 'AWS::Lambda::Function';

/** What can be seen to be wrong in inline functions, and in the custom resources that they provide. */
export function providerFaults(stack: Stack): Fault[] {
  const provided = new Map<string, string[]>(stack.ofType(FUNCTION).map((logicalId) => [logicalId, []]));
  if (provided.size === 0) return [];
  for (const logicalId of stack.resources.keys()) {
    if (!isCustomType(stack.typeOf(logicalId) ?? '')) continue;
    const [use, ...others] = stack.usesIn(stack.valueAt(logicalId, 'Properties', 'ServiceToken'));
    if (use && others.length === 0) provided.get(use.name)?.push(logicalId);
  }
  return [...provided].flatMap(([logicalId, resources]) => {
    const source = stack.valueAt(logicalId, 'Properties', 'Code', 'ZipFile')?.text?.value;
    if (source === undefined) return resources.length > 0 ? limitFaults(stack, logicalId) : [];
    const code = source.replace(/^[ \t]*(#|\/\/).*$/gm, '');
    const sent = resources.length > 0 ? attributesSentBy(code) : undefined;
    return [
      ...handlerFaults(stack, logicalId, code, resources.length > 0),
      ...(sent ? resources.flatMap((resource) => attributeFaults(stack, resource, logicalId, sent)) : []),
    ];
  });
}

/** These are limits of ours. AWS runs such a function. */
function limitFaults(stack: Stack, logicalId: string): Fault[] {
  const image = stack.valueAt(logicalId, 'Properties', 'Code', 'ImageUri');
  const runtime = stack.textAt(logicalId, 'Properties', 'Runtime') ?? '';
  const isOther = /^(?!python|nodejs)[a-z][\w.]+$/.test(runtime);
  const place = image ?? (isOther ? stack.valueAt(logicalId, 'Properties', 'Runtime') : undefined);
  const message = `Stackyard runs Python and Node.js code, and not ${image ? 'container images' : runtime}, so this provider cannot answer here.`;
  return place ? [{ rule: 'provider-not-run', place, message }] : [];
}

/** Lambda accepts any Handler, so only a function that the deployment invokes is sure to fail it. */
function handlerFaults(stack: Stack, logicalId: string, code: string, certain: boolean): Fault[] {
  const place = stack.valueAt(logicalId, 'Properties', 'Handler');
  const [, file, name = ''] = /^(\w+)\.(\w+)$/.exec(stack.textAt(logicalId, 'Properties', 'Handler') ?? '') ?? [];
  if (!place || file === undefined) return [];
  const fault = (message: string): Fault[] => [{ rule: 'missing-handler', place, message, certain }];
  if (file !== 'index') {
    // A layer may bring the module.
    if (stack.valueAt(logicalId, 'Properties', 'Layers')) return [];
    return fault(`Inline code is saved as the module index, so there is no ${file}. Write index.${name}.`);
  }
  if (new RegExp(`\\b${name}\\b|import \\*|module\\.exports\\s*=\\s*[^\\s{]|\\b(exec|eval)\\(`).test(code)) return [];
  const defined = [...code.matchAll(/(?:^def |\bexports\.)(\w+)/gm)].map(([, each = '']) => each);
  return fault(`The code has no ${name}.${defined.length > 0 ? ` It defines ${defined.join(', ')}.` : ''}`);
}

function attributeFaults(stack: Stack, resource: string, provider: string, sent: string[]): Fault[] {
  return stack.usesOfResource(resource).flatMap(({ attribute, path }) => {
    if (typeof attribute !== 'string' || sent.some((key) => `${attribute}.`.startsWith(`${key}.`))) return [];
    const instead = sent.length > 0 ? `It sends ${sent.join(', ')}.` : 'It sends no data.';
    const message = `The code of ${provider} never sends ${attribute}. ${instead}${didYouMean(attribute, sent)}`;
    return { rule: 'unsent-attribute', place: { path }, message, certain: true };
  });
}

/** Strings, words, and single marks. Python and JavaScript agree on these as far as this file reads them. */
const TOKEN = /"""[^]*?"""|'''[^]*?'''|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`[^`]*`|\w+|\S/g;
const PLAIN_STRING = /^(["'])([^\\\uE000]*)\1$/;
/** The place of the data among the arguments of `send`, in both of AWS's response modules. */
const DATA_ARGUMENT = 3;
const MOST_SENDS = 50;

/**
 * Lists every key of the data that the code passes to AWS's response module. Gives nothing unless all are written out,
 * because the code may then send any.
 */
function attributesSentBy(code: string): string[] | undefined {
  if (!/cfn-?response/.test(code) || code.includes('ResponseURL')) return undefined;
  const tokens: string[] = code.match(TOKEN) ?? [];
  const module = /(\w+)\s*=\s*require\(["'](?:\.\/)?cfn-response["']\)/.exec(code)?.[1] ?? 'cfnresponse';
  const sends = tokens.flatMap((token, at) => (token === 'send' && tokens[at - 2] === module ? at : []));
  if (sends.length === 0 || sends.length > MOST_SENDS || /from cfnresponse|cfnresponse as/.test(code)) return undefined;

  const isPython = tokens.includes('def');
  const keys: (string | undefined)[] = [];
  for (const at of sends) {
    const given = tokens[at + 1] === '(' ? itemsAt(tokens, at + 1) : undefined;
    if (!given || given.some(([first]) => first === '*' || first === '.')) return undefined;
    const positional = given.filter(([, second]) => second !== '=');
    const data = given.find(([name, mark]) => name === 'responseData' && mark === '=')?.slice(2) ??
      positional[DATA_ARGUMENT] ?? ['None'];
    if (data[0] === '{' && data.at(-1) === '}') keys.push(...keysAt(data, 0, isPython));
    else if (data.length > 1) return undefined;
    else if (!['None', 'null', 'undefined'].includes(data[0]!)) keys.push(...keysOf(data[0]!, tokens, isPython));
  }
  return keys.includes(undefined) ? undefined : [...new Set(keys as string[])];
}

/** The keys that a variable is given. A use that could add others counts as a key that is not known. */
function keysOf(variable: string, tokens: string[], isPython: boolean): (string | undefined)[] {
  const callers: string[] = [];
  return tokens.flatMap((token, at) => {
    if (token === '(') callers.push(/^(def|function)$/.test(tokens[at - 2] ?? '') ? '' : (tokens[at - 1] ?? ''));
    if (token === ')') callers.pop();
    if (token !== variable) return [];
    const [next, second = '', third] = tokens.slice(at + 1, at + 4);
    if (/^(send|print|log|info|debug|dumps|stringify|str|format)$/.test(callers.at(-1) ?? '')) return [];
    if (next === '=' && second === '{') return keysAt(tokens, at + 2, isPython);
    if (next === '[' && third === ']') return [PLAIN_STRING.exec(second)?.[2]];
    return [next === '.' && third === '=' ? second : undefined];
  });
}

/** The keys of the literal that opens at a token. In Python an unquoted key is a variable, and so is not known. */
function keysAt(tokens: string[], start: number, isPython: boolean): (string | undefined)[] {
  return (itemsAt(tokens, start) ?? [[]]).map(([key = '', mark = ':']) => {
    if (mark !== ':') return undefined;
    return PLAIN_STRING.exec(key)?.[2] ?? (!isPython && /^\w+$/.test(key) ? key : undefined);
  });
}

/** Splits what is inside a bracket at its commas. Gives nothing if the bracket does not close. */
function itemsAt(tokens: string[], start: number): string[][] | undefined {
  const items: string[][] = [[]];
  let depth = 1;
  for (let at = start + 1; at < tokens.length; at++) {
    const token = tokens[at]!;
    if ('([{'.includes(token)) depth++;
    if (')]}'.includes(token) && --depth === 0) return items.filter((item) => item.length > 0);
    if (token === ',' && depth === 1) items.push([]);
    else items.at(-1)!.push(token);
  }
  return undefined;
}
