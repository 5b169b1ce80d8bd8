import { copyFileSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import Database from 'libsql';
import { expect, onTestFinished, test, vi } from 'vitest';
import { FORMAT_VERSION } from '../../src/store/migrations.ts';
import { Redactor } from '../../src/store/redactor.ts';
import { Store } from '../../src/store/store.ts';
import { filesHolding } from '../support/home-search.ts';

function scratchFile() {
  const folder = mkdtempSync(join(tmpdir(), 'stackyard-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return join(folder, 'store.db');
}

/** What a kill at this moment would leave. */
function snapshotOf(file) {
  const copy = scratchFile();
  for (const suffix of ['', '-wal']) copyFileSync(file + suffix, copy + suffix);
  return new Store(copy);
}

test('documents keep the order in which they were first put, and are ranged by key', () => {
  const letters = new Store(':memory:').collection('letters');
  for (const key of ['b', 'a', 'c']) letters.put('latin', key, key);
  letters.put('latin', 'b', 'B');
  letters.put('greek', 'a', 'α');

  expect(letters.list('latin')).toEqual(['B', 'a', 'c']);
  expect(letters.all()).toEqual(['B', 'a', 'c', 'α']);
  expect(letters.after('latin', 'a', 1)).toEqual(['B']);
  expect(letters.before('latin', 'c', 5)).toEqual(['B', 'a']);
  letters.clear('latin');
  expect([letters.count('latin'), letters.get('greek', 'a')]).toEqual([0, 'α']);
});

test('a history is read in order from either end, and no further than it is wanted', () => {
  const numbers = new Store(':memory:').collection('numbers');
  const all = Array.from({ length: 1000 }, (_, number) => number);
  for (const number of all) numbers.put(number % 2 ? 'odd' : 'even', String(number), number);
  const documents = (placed) => [...placed].map(([, document]) => document);

  expect(documents(numbers.oldestFirst())).toEqual(all);
  const parse = vi.spyOn(JSON, 'parse');
  const [[position, last]] = numbers.newestFirst('odd');
  expect(parse).toHaveBeenCalledOnce();
  parse.mockRestore();
  expect([last, ...documents(numbers.newestFirst('odd', position))]).toEqual(all.filter((each) => each % 2).reverse());
});

test("one turn's writes reach the disk together, before synced() resolves", async () => {
  const file = scratchFile();
  const store = new Store(file);
  store.collection('a').put('', 'first', 1);
  store.collection('b').put('', 'second', 2);
  expect(snapshotOf(file).collection('a').all()).toEqual([]);

  await store.synced();
  const after = snapshotOf(file);
  expect([after.collection('a').all(), after.collection('b').all()]).toEqual([[1], [2]]);
  await store.close();
});

test('a store has one owner at a time', async () => {
  const file = scratchFile();
  const first = new Store(file);
  first.collection('a').put('', 'key', 'value');
  expect(() => new Store(file)).toThrow('Another Stackyard server is using');

  await first.close();
  expect(new Store(file).collection('a').get('', 'key')).toBe('value');
});

test('a store from a later release is refused and left alone', () => {
  const file = scratchFile();
  const later = new Database(file);
  later.exec(`PRAGMA user_version = ${FORMAT_VERSION + 1}`);
  later.close();
  expect(() => new Store(file)).toThrow(`has format ${FORMAT_VERSION + 1}`);
});

test('erasing leaves no copy of a deleted document, however often its page was split and merged', async () => {
  const file = scratchFile();
  const store = new Store(file);
  const notes = store.collection('notes');
  let seed = 1;
  const random = (limit) => (seed = (seed * 48_271) % 0x7fff_ffff) % limit;
  for (let count = 0; count < 20_000; count++) {
    if (random(3) === 0) notes.delete('', String(random(3000)));
    else notes.put('', String(random(3000)), `<${count}>${'x'.repeat(random(500))}`);
  }
  store.eraseDeleted();
  await store.synced();
  const marksIn = (text) => new Set(text.match(/<\d+>(?=xxx)/g));
  const stored = readFileSync(file, 'latin1') + readFileSync(`${file}-wal`, 'latin1');
  expect(marksIn(stored)).toEqual(marksIn(notes.all().join()));
  await store.close();
});

test("format 1's secrets are still masked, and neither they nor what it deleted can be read", async () => {
  const file = scratchFile();
  await new Store(file).close();
  const old = new Database(file);
  old.exec(`
    INSERT INTO documents (collection, scope, key, body) VALUES
      ('stack-secrets', 'stack', 'correct-horse', '"correct-horse"'),
      ('secrets.secrets', '', 'gone', '"${'battery-staple '.repeat(2000)}"'),
      ('guest-report-counts', '', 'i-1', '7'),
      ('guest-report-counts', 'i-1', 'step', '3');
    DELETE FROM documents WHERE key = 'gone';
    PRAGMA user_version = 1`);
  old.close();
  expect(filesHolding(dirname(file), 'battery-staple')).toEqual(['store.db']);

  const store = new Store(file);
  expect(new Redactor(store).redact('stack', 'a correct-horse')).toBe('a ****');
  expect(store.collection('guest-report-counts').all()).toEqual([3]);
  expect(['correct-horse', 'battery-staple'].flatMap((text) => filesHolding(dirname(file), text))).toEqual([]);
  await store.close();
});
