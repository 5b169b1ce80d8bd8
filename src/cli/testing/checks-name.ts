export const CHECKS_ENDINGS = ['.test.yaml', '.test.yml'];

/** For a checks file, its template's path without the ending. */
export function stemOfChecksFile(file: string): string | undefined {
  const ending = CHECKS_ENDINGS.find((each) => file.endsWith(each));
  return ending && file.slice(0, -ending.length);
}
