import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { maskerOf } from '../../src/lib/masking/masker.ts';

const masked = (secret, text) => maskerOf([secret])(text);
const base64 = (text) => Buffer.from(text).toString('base64');

/** No other text in these tests has these letters, so any that is left is a leak. */
const TELLTALE = /[QWZ]/;
const words = fc.string({ unit: fc.constantFrom('Q', 'W', 'Z'), minLength: 4, maxLength: 7 });
const marks = (characters) => fc.string({ unit: fc.constantFrom(...characters), maxLength: 3 });
const secretsOf = (characters) =>
  fc
    .tuple(
      marks(characters),
      fc.uniqueArray(fc.tuple(words, marks(characters)), { minLength: 1, maxLength: 4, selector: ([word]) => word }),
    )
    .map((parts) => parts.flat(2).join('').trim());
const secrets = secretsOf(' !"#$%&\'()*+,-./:;<=>?@[\\]^_`{|}~\tä€😀');

const HTML = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;', "'": '&#x27;' };
const ESCAPERS = {
  json: (text) => JSON.stringify(text),
  asciiJson: (text) =>
    JSON.stringify(text).replace(/[^ -~]|[<>&]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`),
  url: encodeURIComponent,
  lowerCaseUrl: (text) => encodeURIComponent(text).replace(/%../g, (byte) => byte.toLowerCase()),
  html: (text) => text.replace(/[&<>"']/g, (character) => HTML[character]),
  numericHtml: (text) => text.replace(/\W/gu, (character) => `&#${character.codePointAt(0)};`),
  shlex: (text) => `'${text.replaceAll("'", `'"'"'`)}'`,
};

/** What bash prints, on both streams, as it runs a script for each value, which is `$s`. */
function printedByBash(script, values, locale = 'C.UTF-8') {
  const loop = `exec 2>&1; for s in "$@"; do (${script}); printf '\\0'; done`;
  const options = { env: { PATH: '/nowhere', LC_ALL: locale }, encoding: 'utf8', cwd: '/' };
  return execFileSync('/bin/bash', ['--norc', '-c', loop, 'bash', ...values], options).split('\0');
}

describe('no part of a secret is left', () => {
  test('under up to three layers of escapes', () => {
    const layers = fc.array(fc.constantFrom(...Object.keys(ESCAPERS)), { maxLength: 3 });
    const property = fc.property(secrets, layers, (secret, names) => {
      const text = names.reduce((inner, name) => ESCAPERS[name](inner), `pw=${secret}`);
      expect(masked(secret, `before ${text} after`)).toMatch(/^before [^QWZ]* after$/);
    });
    fc.assert(property, { numRuns: 500 });
  });

  test('in a query string', () => {
    const shown = (secret) => masked(secret, String(new URLSearchParams({ secret, next: 'a' })));
    fc.assert(fc.property(secrets, (secret) => shown(secret) === 'secret=****&next=a'));
  });

  test.each(['C', 'C.UTF-8'])('as bash traces and quotes it in the locale %s', (locale) => {
    const values = fc.sample(secrets, 150);
    const script = `set -x; v=$s; : -p"$s" "--password=$s"; printf '%q\\n' "$s" "\${s@Q}"; declare -p v`;
    for (const [index, printed] of printedByBash(script, values, locale).slice(0, -1).entries()) {
      expect(printed).toMatch(TELLTALE);
      expect(masked(values[index], printed), values[index]).not.toMatch(TELLTALE);
    }
  });

  test("as bash traces the AWS CLI's reply with a JSON secret", () => {
    const values = fc.sample(secrets, 100).map((password) => JSON.stringify({ username: 'app', password }));
    const replies = values.map((SecretString) => JSON.stringify({ Name: 'db', SecretString }, null, 4));
    const traces = printedByBash('set -x; v=$s', replies);
    for (const [index, value] of values.entries()) expect(masked(value, traces[index]), value).not.toMatch(TELLTALE);
  });

  test('as bash splits and expands it, when it is pasted into a script', () => {
    // These marks can neither write a file nor run a program that exists.
    const values = fc.sample(secretsOf(' &;|()\'"\\#=!'), 150).concat('QQQQ$WWWW&ZZZZ', 'QQ$WWWW!ZZ');
    const scripts = values
      .map((value) => `set -x\nPW=${value}\n\nwait`)
      .concat(values.map((v) => `set -x\n: -p${v}\n\nwait`));
    for (const [index, printed] of printedByBash('eval "$s"', scripts).slice(0, -1).entries()) {
      const secret = values[index % values.length];
      expect(masked(secret, printed.replaceAll('PW=', '')), `${secret}\n${printed}`).not.toMatch(TELLTALE);
    }
  });

  test('in base64 at any alignment, on one line or wrapped', () => {
    const around = fc.string({ unit: fc.constantFrom('a', 'b', 'c', ' '), maxLength: 70, size: 'max' });
    const property = fc.property(secrets, around, around, fc.boolean(), (secret, before, after, wraps) => {
      const encoded = base64(before + secret + after).replace(wraps ? /.{76}/g : /^$/, '$&\n');
      // The secret's place in the encoding is where that changes with every bit of it.
      const start = Math.floor((before.length * 4) / 3);
      const end = Math.ceil((Buffer.byteLength(before + secret) * 4) / 3);
      const kept = masked(secret, encoded).replaceAll('\n', '').split(/\*+/);
      expect(kept).toHaveLength(2);
      expect(kept[0].length).toBeLessThanOrEqual(start);
      expect(kept[1].length).toBeLessThanOrEqual(encoded.replaceAll('\n', '').length - end);
    });
    fc.assert(property, { numRuns: 300 });
  });
});

test.each([
  ['okapi', '+ mysql -uokapi -e x', '+ mysql -u**** -e x'],
  ['okapi', 'okapi_db \x1b[1;31mokapi%20', '****_db \x1b[1;31m****%20'],
  ['port', 'support: exports --report', 'support: exports --report'],
  ['pw', base64('pw'), '****'],
  ['Zebra&Three33', '+ PW=Zebra\nline 5: Three33: command not found', '+ PW=****\nline 5: ****: command not found'],
  ['open the gates', 'the gates', 'the ****'],
  ['postgres://app:hunter2@db/shop', 'PGPASSWORD=hunter2 psql shop', 'PGPASSWORD=**** psql shop'],
  ['HOST=localhost\nTOKEN="hunter2"\n}', '{ hunter2 at localhost }', '{ **** at localhost }'],
  ['first line\r\nsecond line\n', 'a first line\nsecond line b', 'a ****\n**** b'],
])('%j in %j gives %j', (secret, text, expected) => {
  expect(masked(secret, text)).toBe(expected);
});

test.each([0, 2])(
  "a JSON secret's fields are masked, but not those that say where it is used (indented by %i)",
  (indent) => {
    const fields = { username: 'admin', engine: 'mysql', host: 'db.local', port: 3306, ssl: 'true', password: 'pw1' };
    const secret = JSON.stringify({ ...fields, more: { stripe: 'sk_live', pin: 4711 } }, null, indent);
    expect(masked(secret, '{ mysql -uadmin -ppw1 -h db.local -P 3306 || true; sk_live 4711 }')).toBe(
      '{ mysql -uadmin -p**** -h db.local -P 3306 || true; **** **** }',
    );
  },
);

test('text without a secret is unchanged', () => {
  const text = fc.string({ unit: fc.constantFrom(...Array.from('ab01 \n\\%&#;\'"xu')), size: 'large' });
  fc.assert(fc.property(words, text, (secret, harmless) => masked(secret, harmless) === harmless));
});

// A search that took time for each pair of positions would outlast the test's time-out many times over.
test('a long secret that repeats itself is masked in a long text', () => {
  const mask = maskerOf([`${'a'.repeat(20_000)}b`, 'a'.repeat(30_000)]);
  expect(mask('a'.repeat(1_000_000))).toBe('****');
  expect(mask('aa[…]'.repeat(50_000))).toBe('****[…]'.repeat(50_000));
});
