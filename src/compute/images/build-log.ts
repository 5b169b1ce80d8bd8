import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { createInterface } from 'node:readline';
import { withoutPasswords } from '../../lib/proxy/settings.ts';
import type { Progress } from './layer.ts';

const SHOWN_LINES = 15;
/** A stage reports its progress in this many parts, so that a CI log gets a few lines for it. */
const PARTS = 4;

/** One stage of a build. What its programs print goes to a file, and the user sees its title and how far it is. */
export class BuildLog {
  private readonly last: string[] = [];
  private packages = { steps: 0, done: 0 };
  private partsShown = 0;

  constructor(
    private readonly file: string,
    private readonly title: string,
    private readonly progress: Progress,
  ) {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, '');
    progress(title);
  }

  async record(output: NodeJS.ReadableStream): Promise<void> {
    for await (const printed of createInterface({ input: output })) {
      const line = withoutPasswords(printed);
      if (line.trim() === '') continue;
      appendFileSync(this.file, `${line}\n`);
      if (this.last.push(line) > SHOWN_LINES) this.last.shift();
      const parts = Math.floor(this.shareDone(line) * PARTS);
      if (parts <= this.partsShown || parts >= PARTS) continue;
      this.partsShown = parts;
      this.progress(`${this.title}: ${(parts * 100) / PARTS}%`);
    }
  }

  /** The last lines, and where the rest is, for the message of a stage that failed. */
  ending(): string {
    return `${this.last.join('\n')}\nThe whole log is in ${this.file}\n`;
  }

  /** dnf numbers its steps. apt announces a number of packages, and then unpacks and sets up each. */
  private shareDone(line: string): number {
    const numbered = /^ {2}Installing +:.* (\d+)\/(\d+) *$/.exec(line);
    if (numbered) return Number(numbered[1]) / Number(numbered[2]);
    const announced = /^(\d+) upgraded, (\d+) newly installed/.exec(line);
    if (announced) this.packages = { steps: 2 * (Number(announced[1]) + Number(announced[2])), done: 0 };
    if (/^(Unpacking|Setting up) /.test(line)) this.packages.done++;
    return this.packages.steps && this.packages.done / this.packages.steps;
  }
}
