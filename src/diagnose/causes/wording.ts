// These helpers shape the sentences, quotations and output in a diagnosis.

const OUTPUT_LINES = 15;
const LONGEST_QUOTE = 120;

/** cloud-init's own lines, which say where it is and not what the user data did. */
const CLOUD_INIT_LINE = /^(Cloud-init v\. |ci-info: |\d{4}-\d\d-\d\d [\d:,]+ - \w+\.py\[)/;

export function sentence(text: string): string {
  return text.trim().replace(/\.?$/, '.');
}

export function quoted(command: string): string {
  const line = command.trim().replace(/\s+/g, ' ');
  return `\`${line.length > LONGEST_QUOTE ? `${line.slice(0, LONGEST_QUOTE)}…` : line}\``;
}

export function lastLines(text: string): string | undefined {
  const lines = text.trimEnd().split(/\r?\n/);
  return (
    lines
      .filter((line) => !CLOUD_INIT_LINE.test(line))
      .slice(-OUTPUT_LINES)
      .join('\n')
      .replace(/^\s*\n/, '') || undefined
  );
}
