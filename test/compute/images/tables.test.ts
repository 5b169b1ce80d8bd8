import { existsSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { factsOf } from '../../../src/schemas/systems.ts';
import { compileTable, TABLE_FILES } from '../../support/stand-in-tables.ts';

const rowsOf = (file) =>
  readFileSync(file, 'utf8')
    .split('\n')
    .filter((line) => !/^(#|$)/.test(line));

const extras = rowsOf('images/stand-in/extras.txt').map((row) => row.split(' '));

test("each row of the stand-in's tables has the columns that their README gives", () => {
  const list = (item) => `${item}(,${item})*`;
  const releases = String.raw`\*|${list(String.raw`(1|2|2023|el)(\+[\w.|-]+)?`)}`;
  const debian = `-|=|${list('[a-z0-9][a-z0-9.+-]+')}`;
  const row = new RegExp(String.raw`^(${releases}) [\w.+@{},-]+ (${debian})( ${list(String.raw`[\w.:+-]+`)})?$`);
  expect(TABLE_FILES.flatMap(rowsOf).filter((each) => !row.test(each))).toEqual([]);
});

test.concurrent.each(['1', '2', '2023', 'any'])('the rows of release %s name only what exists', async (release) => {
  const table = await compileTable(release);
  const rows = [...table.values()];
  const hasAdapter = (adapter) => existsSync(`images/stand-in/adapters/${adapter.split(':')[0]}/setup.sh`);
  const repositories = release === '2' ? extras.map(([topic]) => topic) : ['epel'];
  expect({
    names: [...table.keys()].filter((name) => !/^\w[\w.+-]*$/.test(name)),
    adapters: rows.flatMap(({ adapters }) => adapters).filter((adapter) => !hasAdapter(adapter)),
    repositories: rows.flatMap(({ needs }) => needs).filter((name) => !repositories.includes(name)),
  }).toEqual({ names: [], adapters: [], repositories: [] });
});

test("each of Amazon Linux 2's topics makes available the packages that it installs", async () => {
  const table = await compileTable('2');
  const isAvailable = (name, topic) => table.get(name)?.needs.length === 0 || table.get(name)?.needs.includes(topic);
  expect(extras.filter(([topic, ...names]) => !names.every((name) => isAvailable(name, topic)))).toEqual([]);
});

test.each([
  ['1', ['php56-gd', 'python27-pip', 'mysql56-server'], ['php8.2-gd', 'python3.11-pip', 'mariadb-server']],
  ['2', ['php-gd', 'python2-pip', 'mariadb-server'], ['php56-gd', 'mysql-server', 'java-17-openjdk']],
  ['2023', ['php8.2-gd', 'python3.11-pip', 'redis6'], ['php56-gd', 'python27-pip', 'mysql', 'epel-release']],
])('release %s has its own names and not those of the others', async (release, own, others) => {
  const table = await compileTable(release);
  expect([...own, ...others].filter((name) => table.has(name))).toEqual(own);

  // The cures that `check` and `why` give must work in the guest.
  const { lacks, refusedPackages } = factsOf({ distribution: 'amazon-linux', release, variant: 'minimal' });
  const advised = Object.values(refusedPackages).flatMap((cure) => /^Install (\S+)\.$/.exec(cure)?.[1] ?? []);
  expect([...Object.values(lacks), ...advised].filter((name) => !table.has(name))).toEqual([]);
  expect(Object.keys(refusedPackages).filter((name) => table.has(name) && !table.has(`${name}-minimal`))).toEqual([]);
});
