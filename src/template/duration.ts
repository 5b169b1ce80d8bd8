/** Converts a policy's `PT#H#M#S` to seconds. Returns undefined for any other text. */
export function secondsOfDuration(text: string): number | undefined {
  const parts = /^PT(?=\d)(?:(\d+)H)?(?:(\d+)M)?(?:(\d+)S)?$/.exec(text);
  return parts?.slice(1).reduce((total, part) => total * 60 + (Number(part) || 0), 0);
}
