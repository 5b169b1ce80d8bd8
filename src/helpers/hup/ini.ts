import type { Warner } from '../common/events.ts';
import { Failure } from '../common/failure.ts';

const MAX_INTERPOLATION_DEPTH = 10;
/** The limit is on all values together, since every section can repeat a long default. */
const MAX_EXPANSION = 1024 * 1024;

/** Files in the dialect of Python's configparser. Sections of one name merge across files, later keys winning. */
export class Ini {
  readonly #sections = new Map<string, Map<string, string>>();
  #expanded = 0;

  /** Python 2 allows a section or a key to appear twice in one file. */
  constructor(
    private readonly tolerate: Warner['tolerate'],
    private readonly dialect = { allowsRepeats: false },
  ) {}

  /** The sections' names, in order of first appearance. */
  get sections(): string[] {
    return [...this.#sections.keys()].filter((name) => name !== 'DEFAULT');
  }

  add(text: string, file: string): void {
    for (const [name, entries] of parse(text, file, this.dialect.allowsRepeats)) {
      const section = this.#sections.get(name) ?? new Map<string, string>();
      for (const [key, lines] of entries) section.set(key, lines.join('\n').trimEnd());
      this.#sections.set(name, section);
    }
  }

  /** The value, with `%%` and `%(key)s` replaced. */
  get(section: string, key: string): string | undefined {
    let hasBarePercent = false;
    const expanded = new Map<string, string | undefined>();
    const expand = (name: string, depth: number): string | undefined => {
      if (expanded.has(name)) return expanded.get(name);
      if (depth > MAX_INTERPOLATION_DEPTH) throw new Failure(`${key} in [${section}] refers to itself`);
      const raw = this.#sections.get(section)?.get(name) ?? this.#sections.get('DEFAULT')?.get(name);
      const value = raw?.replace(/%(%|\(([^()]+)\)s)?/g, (written, escape?: string, reference?: string) => {
        const inner = escape === '%' ? '%' : reference && expand(reference.toLowerCase(), depth + 1);
        this.#expanded += inner?.length ?? 0;
        if (this.#expanded > MAX_EXPANSION) throw new Failure(`${key} in [${section}] expands to more than 1 MiB`);
        hasBarePercent ||= inner === undefined;
        return inner ?? written;
      });
      expanded.set(name, value);
      return value;
    };
    const value = expand(key, 0);
    if (hasBarePercent)
      this.tolerate(`A bare % in ${key} of [${section}] crashes AWS's cfn-hup. Write %%.`, 'hup-bare-percent');
    return value;
  }
}

function parse(text: string, file: string, allowsRepeats: boolean): Map<string, Map<string, string[]>> {
  const sections = new Map<string, Map<string, string[]>>();
  let section: Map<string, string[]> | undefined;
  let value: { lines: string[]; indent: number } | undefined;
  for (const [index, raw] of text.split(/\r\n?|\n/).entries()) {
    const problem = (what: string): Failure => new Failure(`${file}, line ${index + 1}: ${what}`);
    const line = raw.trim();
    const indent = raw.search(/\S/);
    if (/^[#;]/.test(line)) continue;
    if (line === '' || (value && indent > value.indent)) {
      value?.lines.push(line);
      continue;
    }
    const header = /^\[(.+)\]/.exec(line)?.[1];
    if (header !== undefined) {
      if (sections.has(header) && header !== 'DEFAULT' && !allowsRepeats)
        throw problem(`section [${header}] appears twice`);
      section = sections.get(header) ?? new Map<string, string[]>();
      sections.set(header, section);
      value = undefined;
      continue;
    }
    if (!section) throw problem('a [section] must come first');
    const delimiter = line.search(/[=:]/);
    if (delimiter < 1) throw problem('expected key=value; a value continues only on lines that are indented further');
    const key = line.slice(0, delimiter).trim().toLowerCase();
    if (section.has(key) && !allowsRepeats) throw problem(`${key} appears twice in its section`);
    value = { lines: [line.slice(delimiter + 1).trim()], indent };
    section.set(key, value.lines);
  }
  return sections;
}
