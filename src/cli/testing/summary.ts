import { counted, oneLine } from '../render/text.ts';
import { type CaseResult, describeChange, explain, tally } from './results.ts';

/** GitHub refuses a comment of more than 65,536 characters. */
const LONGEST = 60_000;
/** Each may take 8,000 characters, and a case that does not fit would be left out whole. */
const MOST_FAILURES = 5;

/** Writes the results in Markdown for a pull request: failures first, then the cases that replaced something. */
export function markdownSummary(cases: CaseResult[]): string {
  const urgency = ({ passed, changes }: CaseResult): number => (passed ? Math.sign(changes.length) : 2);
  const notRun = cases.filter(({ noVerdict }) => noVerdict === 'not-run');
  const reason = notRun[0]?.checks[0]?.message;
  const sections = [
    ...(reason ? [`⚠️ **Not run**: ${counted(notRun.length, 'case')}\n\n${block(reason)}`] : []),
    ...cases
      .filter(({ noVerdict }) => noVerdict !== 'not-run')
      .toSorted((one, other) => urgency(other) - urgency(one))
      .map(section),
  ];
  let length = 0;
  const shown = sections.filter((text) => length + text.length <= LONGEST && (length += text.length + 2));
  const rest = sections.length - shown.length;
  const cut = rest > 0 ? [`There is no room for ${rest} of the cases. The JUnit report has them all.`] : [];
  return `${[`## Stackyard: ${tally(cases)}`, ...shown, ...cut].join('\n\n')}\n`;
}

function section({ name, passed, seconds, checks, changes, notProved, noVerdict }: CaseResult): string {
  const failures = checks.filter(({ status }) => status === 'failed' || status === 'error');
  const folded = `<details><summary>Not proved (${notProved.length})</summary>\n\n${block(notProved.join('\n'))}\n\n</details>`;
  return [
    `${passed ? '✅ Passed' : noVerdict ? '⚠️ **No verdict**' : '❌ **Failed**'}: ${code(name)} (${seconds.toFixed(1)} s)`,
    ...failures.slice(0, MOST_FAILURES).map((check) => block(`${check.name}\n${explain(check)}`)),
    failures.length > MOST_FAILURES ? `The JUnit report has all ${failures.length} failures.` : '',
    changes.map((change) => `- ${code(describeChange(change))}`).join('\n'),
    passed && notProved.length > 0 ? folded : '',
  ]
    .filter(Boolean)
    .join('\n\n');
}

// Text from templates and guests goes only into code, where it can be no link, tag or mention.

function code(text: string): string {
  const fence = fenceFor(text, 1);
  return `${fence} ${oneLine(text)} ${fence}`;
}

function block(text: string): string {
  const fence = fenceFor(text, 3);
  return `${fence}text\n${text}\n${fence}`;
}

function fenceFor(text: string, least: number): string {
  return '`'.repeat((text.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length + 1), least));
}
