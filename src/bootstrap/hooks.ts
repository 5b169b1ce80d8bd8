import { Failure } from '../helpers/common/failure.ts';
import { Ini } from '../helpers/hup/ini.ts';
import { lastAtOrBefore } from '../lib/binary-search.ts';
import type { Boot, BootEvent, WrittenFile } from './boot.ts';
import { sliceText, type Text, textAt } from './text.ts';

// This file reads the settings and hooks that a bootstrap writes for cfn-hup.

export interface Section {
  name: Text;
  get(key: string): Text | undefined;
}

export interface HupFile {
  sections: Section[];
  /** The faults that keep cfn-hup from starting. */
  problems: Text[];
}

export function isHookFile({ path }: WrittenFile): boolean {
  return /\/cfn[^/]*\/(hooks\.conf|hooks\.d\/[^/]+)$/.test(path);
}

/** Reads a file of cfn-hup's with cfn-hup's own reader, and finds where each value was written. */
export function readHupFile({ path, text }: WrittenFile): HupFile {
  const problems: Text[] = [];
  const lines = [...text.value.matchAll(/^.*$/gm)];
  const complain = (message: string): void => {
    const line = Number(/, line (\d+): /.exec(message)?.[1] ?? 1);
    // A line that is filled in later may be anything.
    if (!/^\s*(\uE000|\{\{)/.test(lines[line - 1]?.[0] ?? '')) {
      problems.push(textAt(message, text.placeAt(lines[line - 1]?.index ?? 0)));
    }
  };
  const attempt = <T>(read: () => T): T | undefined => {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      complain(error.message);
      return undefined;
    }
  };
  const ini = new Ini(complain);
  attempt(() => ini.add(text.value, path));
  const headers = [...text.value.matchAll(/^[ \t]*\[(.+)\]/gm)];
  const starts = headers.map(({ index }) => index);
  const startOf = new Map(headers.map(({ 1: name, index }) => [name, index]));
  const sections = ini.sections.map((name): Section => {
    const start = startOf.get(name) ?? 0;
    const body = sliceText(text, start, starts[lastAtOrBefore(starts, start) + 1]);
    return {
      name: { ...body, value: name },
      get(key) {
        const value = attempt(() => ini.get(name, key));
        const written = new RegExp(`^[ \\t]*${key}[ \\t]*[=:][ \\t]*`, 'im').exec(body.value);
        return value === undefined
          ? value
          : { ...sliceText(body, written ? written.index + written[0].length : 0), value };
      },
    };
  });
  return { sections, problems };
}

export function hooksOf({ files }: Boot): Section[] {
  return [...files.values()].filter(isHookFile).flatMap((file) => readHupFile(file).sections);
}

/** Whether the boot starts cfn-hup: as a service, by a command, or from cron. */
export function startsCfnHup({ timeline, files }: Boot): boolean {
  const isStart = (event: BootEvent): boolean => {
    if (event.kind === 'step')
      return event.step.action.kind === 'service' && event.step.action.name.startsWith('cfn-hup');
    return (
      event.kind === 'call' &&
      !/^(ln|cp|chmod|cat|tee)$/.test(event.call.program) &&
      event.call.words.some((word) => /cfn-hup(?!\.(conf|log))/.test(word))
    );
  };
  return (
    timeline.some(isStart) ||
    [...files.values()].some(({ path, text }) => path.includes('cron') && text.value.includes('cfn-hup'))
  );
}
