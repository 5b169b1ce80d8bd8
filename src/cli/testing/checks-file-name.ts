export const CHECKS_ENDINGS = ['.test.yaml', '.test.yml'];

/** Returns the path of a checks file's template, without its ending. */
export function stemOfChecksFile(file: string): string | undefined {
  const ending = CHECKS_ENDINGS.find((each) => file.endsWith(each));
  return ending && file.slice(0, -ending.length);
}
