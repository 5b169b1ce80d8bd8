import { readAuthentication } from '../init/authentication.ts';
import { type Init, readInit } from '../init/init.ts';
import { type Config, INIT_KEY, InitError, type Step } from '../init/model.ts';
import { type Mapping, valueOf } from '../init/value.ts';
import type { JsonPath } from '../lib/json.ts';
import type { Place } from '../template/source-map.ts';
import type { Effort } from './effort.ts';
import { readScript } from './shell/read-script.ts';
import type { Script } from './shell/script.ts';
import { quote } from './shell/words.ts';
import { hole, isKnown, joinTexts, type Text, textAt } from './text.ts';
import { memberAt, placeOf, type Traced } from './traced.ts';

const WINDOWS = /"[a-z]:[\\/][^"]*":|"(msi|windows)":\{|"(powershell|cmd)(\.exe)?[ "]/i;

/** A resource's Init, read by cfn-init's own reader. */
export class ResourceInit {
  readonly init: Init | undefined;
  /** Why cfn-init refuses all of it. */
  readonly error: InitError | undefined;
  private windows: boolean | undefined;
  private readonly scripts = new Map<Traced, Script>();

  constructor(
    readonly logicalId: string,
    readonly metadata: Traced,
    private readonly effort: Effort,
  ) {
    const mapping = valueOf(metadata.json) as Mapping;
    try {
      const init = readInit(mapping);
      readAuthentication(mapping, init.warnings);
      this.init = init;
    } catch (error) {
      if (!(error instanceof InitError)) throw error;
      this.error = error;
    }
  }

  /** The configs that some configSet names. */
  get configs(): Config[] {
    const members = [...(this.init?.configSets.values() ?? [])].flat();
    return [...new Set(members.filter((member) => 'sections' in member))];
  }

  /** Whether the Init is for Windows. It is read by Linux's rules, whose findings then mean little. */
  get isForWindows(): boolean {
    return (this.windows ??= WINDOWS.test(JSON.stringify(this.metadata.json)));
  }

  /** The names written below the Init key, or below one of its members. */
  keysAt(...path: JsonPath): string[] {
    return [...(memberAt(this.metadata, [INIT_KEY, ...path])?.members?.keys() ?? [])];
  }

  placeOf(path: JsonPath): Place {
    return placeOf(this.metadata, path);
  }

  /** Whether a complaint about this place may be only about a hole. */
  isUnknownAt(path: JsonPath): boolean {
    return !isKnown(memberAt(this.metadata, path)?.text?.value ?? '');
  }

  /** A command's `command` or `test`. A list is read as the same words in quotes. */
  scriptOf({ path }: Step, key: 'command' | 'test'): Script | undefined {
    const line = memberAt(this.metadata, [...path, key]);
    if (!line) return undefined;
    const words = [...(line.members?.values() ?? [])].map((word) => textAt(`${quote(word.text?.value ?? '')} `, word));
    const script = this.scripts.get(line) ?? readScript(line.text ?? joinTexts(words, line), this.effort);
    this.scripts.set(line, script);
    return script;
  }

  /** What a file step writes: a hole if it is downloaded. */
  contentOf({ path, action }: Step): Text {
    const content = memberAt(this.metadata, [...path, 'content']);
    const isEncoded = memberAt(this.metadata, [...path, 'encoding'])?.json === 'base64';
    const body = action.kind === 'file' ? action.body : undefined;
    const written = body?.from === 'link' ? undefined : isEncoded ? content?.decoded : content?.text;
    const isPlain = body?.from === 'bytes' && isKnown(content?.text?.value ?? '');
    return written ?? textAt(isPlain ? body.bytes.toString() : hole(), this.placeOf(path));
  }
}

export function stepsOf(config: Config): Step[] {
  return [...config.sections.values()].flat();
}
