export function duration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 59_950) return `${Number((ms / 1000).toFixed(1))} s`;
  const seconds = Math.round(ms / 1000);
  return `${Math.floor(seconds / 60)} min${seconds % 60 > 0 ? ` ${seconds % 60} s` : ''}`;
}

const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium', hourCycle: 'h23' });
const DAY = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric' });

export function moment(timestamp: number): string {
  const day = DAY.format(timestamp);
  return `${day === DAY.format() ? '' : `${day}, `}${CLOCK.format(timestamp)}`;
}

/** `CREATE_IN_PROGRESS` gives `Create in progress`, and `InService` gives `In service`. */
export function inWords(status: string): string {
  const words = status.replace(/([a-z])([A-Z])/g, '$1 $2').replace(/[_-]/g, ' ');
  return words.charAt(0).toUpperCase() + words.slice(1).toLowerCase();
}

export const shortType = (type: string): string => type.replace(/^AWS::/, '');

export const fileName = (path: string): string => path.slice(path.lastIndexOf('/') + 1);

/** Removes the colour codes and other controls that a guest prints for a terminal. */
export function plain(text: string): string {
  // oxlint-disable-next-line no-control-regex
  return text.replace(/\u001b\[[\d;?]*[A-Za-z]|[\u0000-\u0008\u000b-\u001f]/g, '');
}
