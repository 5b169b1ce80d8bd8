import { mkdirSync, mkdtempSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { eventsIn, pathsOf } from '../../src/helpers/cloudwatch/log-files.ts';
import { eventStartOf } from '../../src/helpers/cloudwatch/plans.ts';

test('lines are joined into events, and then filtered', () => {
  expect(eventsIn('one\r\n  more\n\ntwo\n', {})).toEqual(['one\n  more', 'two']);
  const eventStart = eventStartOf('{timestamp_format}', '[%b %-d %H:%M]');
  const text = '[May  1 10:00] Error\ntrace\n[May 12 10:01] fine\n';
  expect(eventsIn(text, { eventStart })).toHaveLength(2);
  const filters = [{ type: 'exclude', expression: '(?i)error' }];
  expect(eventsIn(text, { eventStart, filters })).toEqual(['[May 12 10:01] fine']);
});

test('a wildcard follows the newest file, unless each has its own stream', () => {
  const folder = mkdtempSync(join(tmpdir(), 'log-files-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  mkdirSync(join(folder, 'deep'));
  for (const [time, name] of ['a.log', 'b.log', 'deep/c.log', 'b.log.gz'].entries()) {
    writeFileSync(join(folder, name), '');
    utimesSync(join(folder, name), time, time);
  }
  const found = (pattern, more = {}) =>
    pathsOf({ pattern: join(folder, pattern), ...more }).map((path) => path.slice(folder.length + 1));
  expect(found('*.log*')).toEqual(['b.log']);
  expect(found('**.log', { hasStreamPerFile: true, blacklist: '^a' })).toEqual(['b.log', 'deep/c.log']);
  expect(found('{a,z}.log')).toEqual(['a.log']);
  expect(found('absent/*')).toEqual([]);
});
