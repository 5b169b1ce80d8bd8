import { templateOf } from '../../engine/definition/definition.ts';
import type { Engine } from '../../engine/engine.ts';
import type { Stack } from '../../engine/state/records.ts';
import { MASK } from '../../lib/mask.ts';
import type { Outcome } from '../../protocol/control/control.ts';

const LINK = /^https?:\/\/([^/?#@]+)([/?#].*)?$/;

/**
 * A stack's outputs and working `urls` as they may be shown. A masked link would not open, so a link that holds a
 * secret leads to the folder above the secret instead.
 */
export function maskedOutputs(
  engine: Engine,
  stack: Stack,
  urls: Record<string, string>,
): Pick<Outcome, 'outputs' | 'urls'> {
  const mask = engine.redactor.maskerFor(stack.id);
  const shown = (stack.status === 'DELETE_COMPLETE' ? [] : stack.outputs).map(({ key, value }) => {
    const url = Object.hasOwn(urls, key) ? urls[key] : undefined;
    const masked = mask(value);
    const [, host = '', path = ''] = LINK.exec(value) ?? [];
    const isOurs = host !== '' && (url !== undefined || /\.amazonaws\.com(:\d+)?$/.test(host));
    // With the user name `wordpress`, masking the template's own `/wordpress` would only give the name away.
    const isChance = (): boolean =>
      isOurs && !masked.startsWith(MASK) && (mask(path) === path || outputsSpellOut(engine, stack, path));
    if (masked === value || isChance()) return { key, value, url };
    return { key, value: masked, url: url && aboveSecret(new URL(url), mask) };
  });
  return {
    outputs: Object.fromEntries(shown.map(({ key, value }) => [key, value])),
    urls: Object.fromEntries(shown.flatMap(({ key, url }) => (url === undefined ? [] : [[key, url]]))),
  };
}

/** Says whether the text is written out in the template's outputs. */
function outputsSpellOut(engine: Engine, { definition }: Stack, text: string): boolean {
  return (
    definition !== undefined && JSON.stringify(templateOf(engine, definition).document.Outputs ?? {}).includes(text)
  );
}

function aboveSecret({ origin, pathname }: URL, mask: (text: string) => string): string {
  const [before = '', after] = mask(pathname).split(MASK);
  return origin + (after === undefined ? pathname : before.slice(0, before.lastIndexOf('/') + 1));
}
