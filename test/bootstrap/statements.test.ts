import { expect, test } from 'vitest';
import { outlineOf, programsIn } from '../../src/bootstrap/shell/statements.ts';
import { linesBeforeScript, scriptsIn } from '../../src/bootstrap/user-data.ts';

test.each([
  ['sudo -u web /usr/bin/curl x | tar x', ['curl', 'tar']],
  ['echo "a | curl b; (wget c)"', ['echo']],
  ['id=$(curl x)', ['curl']],
  ['cat >f <<EOF\ncurl x\nEOF', ['cat']],
  ['elif curl x; then', ['curl']],
  ['  a|b) curl x ;;', ['curl']],
  ['done | tee log', ['tee']],
  ['curl x || {', ['curl']],
  ['#!/usr/bin/python3\nprint(1)', ['python3']],
])('%j runs %j', (text, programs) => {
  expect(programsIn(text)).toEqual(programs);
});

test('statements are divided where the shell divides them', () => {
  const script = "echo 'a; b || c' # d; e\ncat >f <<EOF || true\nset -e\nEOF\nuntil curl \\\nx; do sleep 1; done";
  expect(outlineOf(script)).toMatchObject({
    statements: [
      { text: "echo 'a; b || c'", fallback: undefined },
      { fallback: { tried: 'cat >f <<EOF\nset -e\nEOF', instead: 'true' } },
      { text: 'curl  x', retried: true },
      { text: 'sleep 1', retried: false },
    ],
    exitsOnError: false,
    loops: true,
  });
});

test('the scripts of user data are found in each of its forms', () => {
  const runcmd = '#cloud-config\nruncmd:\n- [curl, -o, "a b"]\n- >\n  ls\n  /x\npackages: [tree]';
  expect(scriptsIn(runcmd)).toEqual(["curl -o 'a b'\nls /x\n\n"]);
  const mime =
    'Content-Type: multipart/mixed; boundary=B\n\n--B\nContent-Type: text/x-shellscript\n\n#!/bin/bash\nls\n--B--';
  expect(scriptsIn(mime)).toEqual(['#!/bin/bash\nls\n']);
  expect([mime, '#!/bin/bash\nls', runcmd].map(linesBeforeScript)).toEqual([5, 0, undefined]);
});
