import { block } from './nft.ts';

/** A rule takes about 600 of the 212,992 bytes that Linux allows a message by default. */
const COMMANDS_AT_ONCE = 100;

/** The router's nftables table. No packet ever meets half of one, or none. */
export class Ruleset {
  #live = 'inet stackyard';
  #spare = 'inet stackyard_spare';

  /** `nft` runs its lines as one transaction. */
  constructor(private readonly nft: (lines: string[]) => Promise<unknown>) {}

  /** `contents` is sets and chains, as `block` writes them. */
  async replace(contents: string): Promise<void> {
    try {
      await this.nft([...deletion(this.#spare), ...deletion(this.#live), ...block(`table ${this.#live}`, [contents])]);
    } catch (error) {
      // Under a rootless container runtime, nft may not enlarge its socket's buffer to fit the transaction.
      if (!String(error).includes('Message too long')) throw error;
      await this.#replaceInParts(contents);
    }
  }

  /** Fills a table that sees no packets yet, then swaps the two. */
  async #replaceInParts(contents: string): Promise<void> {
    const [old, next] = [this.#live, this.#spare];
    await this.nft([...deletion(next), `add table ${next} { flags dormant; }`]);
    const commands = asCommands(next, contents);
    while (commands.length > 0) await this.nft(commands.splice(0, COMMANDS_AT_ONCE));
    await this.nft([`add table ${next}`, ...deletion(old)]);
    [this.#live, this.#spare] = [next, old];
  }
}

/** Deleting a table that does not exist is an error. */
function deletion(table: string): string[] {
  return [`add table ${table}`, `delete table ${table}`];
}

/** All sets and chains come before the rules, which refer to them. */
function asCommands(table: string, contents: string): string[] {
  const declarations: string[] = [];
  const rules: string[] = [];
  for (const [, kind, name, body = ''] of contents.matchAll(/^(set|chain) (\w+) \{$(.*?)^\}$/gms)) {
    const lines = body.split('\n').filter(Boolean);
    const declared = lines.filter((line) => kind === 'set' || line.startsWith('  type '));
    declarations.push(`add ${kind} ${table} ${name} {\n${declared.join('\n')}\n}`);
    for (const rule of lines.slice(declared.length)) rules.push(`add rule ${table} ${name} ${rule}`);
  }
  return [...declarations, ...rules];
}
