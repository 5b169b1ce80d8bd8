import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { program } from '../../src/cli/program.ts';
import { installedPath } from '../../src/lib/installed-path.ts';
import { blocksOf, PAGES, readPage } from '../support/manual.ts';

const matches = (text, pattern) => [...text.matchAll(pattern)].map(([, found]) => found);
const proseOf = (page) => readPage(page).replace(/^```.*?^```$/gms, '');
const flagsOf = (command) =>
  command
    .createHelp()
    .visibleOptions(command)
    .flatMap(({ short, long }) => [short, long])
    .filter(Boolean);

/** As GitHub names them. */
function anchorsOf(page) {
  return matches(proseOf(page), /^#+ (.*)/gm).map((title) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

/** Each line of its shell blocks, and each piece of code in its text. */
function codeOf(page) {
  const scripts = blocksOf(page).filter(({ language }) => language === 'sh');
  return [
    ...scripts.flatMap(({ text }) => text.replaceAll('\\\n', '').split('\n')),
    ...matches(proseOf(page), /`([^`]+)`/g),
  ];
}

test.each(PAGES)('%s links to, and names, only what exists', (page) => {
  const broken = matches(proseOf(page), /\]\((?!https?:)([^)]+)\)/g).filter((link) => {
    const [path, anchor] = link.split('#');
    const target = path ? join(dirname(page), path) : page;
    return !existsSync(installedPath(target)) || (anchor && !anchorsOf(target).includes(anchor));
  });
  const code = codeOf(page).join('\n');
  const paths = matches(code, /(?<=^| )((?:src|test|scripts|images|examples|docs)\/[\w./-]*)(?= |$)/gm);
  const { scripts } = JSON.parse(readPage('package.json'));
  expect([
    ...broken,
    ...paths.filter((path) => !existsSync(installedPath(path))),
    ...matches(code, /npm run ([\w:]+)/g).filter((name) => !(name in scripts)),
  ]).toEqual([]);
});

test.each(PAGES)('%s gives only commands and options that the program has', (page) => {
  const lines = matches(codeOf(page).join('\n'), /(?:^|[ (]|bin\/)stackyard ([a-z][^\n#|)]*)/gm);
  const unknown = lines.filter((line) => {
    const [name, ...words] = line.split(' -- ')[0].split(' ');
    const command = program.commands.find((each) => each.name() === name);
    if (!command) return name !== 'help';
    return words.some((word) => word.startsWith('-') && !flagsOf(command).includes(word));
  });
  expect(unknown).toEqual([]);
});

test('the page of commands has every command and option', () => {
  const words = new Set(codeOf('docs/commands.md').flatMap((code) => code.split(/[ [\]]/)));
  const shown = program.commands.filter((command) => program.createHelp().visibleCommands(program).includes(command));
  const all = shown.flatMap((command) => [command.name(), ...flagsOf(command)]);
  expect(all.filter((word) => !words.has(word) && !['-h', '--help'].includes(word))).toEqual([]);
});

test("the README's table has every page", () => {
  const linked = matches(readPage('README.md'), /\]\((docs\/[\w/-]+\.md)/g);
  expect(PAGES.filter((page) => page.startsWith('docs/') && !linked.includes(page))).toEqual([]);
});
