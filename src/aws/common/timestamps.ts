/** IAM and S3 keep times to the second. */
export function dateToTheSecond(time: number): Date {
  return new Date(time - (time % 1000));
}

/** Formats a time as `2024-05-01T12:00:00Z`, because AWS's helper scripts crash on milliseconds. */
export function isoToTheSecond(time: number): string {
  return new Date(time).toISOString().replace(/\.\d+/, '');
}
