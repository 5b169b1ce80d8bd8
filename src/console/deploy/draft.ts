import type { DeployRequest } from '../../protocol/control.ts';
import { DEFAULT_REGION } from '../../protocol/regions.ts';
import { QUOTAS } from '../../template/limits.ts';

export type Draft = Pick<DeployRequest, 'name' | 'region' | 'file' | 'texts' | 'parameters' | 'keep'>;

/** Files are known by their names alone, as if they were all in one folder. */
export const pathOf = (name: string): string => `/${name}`;
const PASTED = pathOf('template');
export const BLANK: Draft = { name: '', region: DEFAULT_REGION, file: PASTED, texts: {}, parameters: {}, keep: false };

export async function readFiles(files: File[]): Promise<Record<string, string>> {
  const read = files.map(async (file) => {
    if (file.size > QUOTAS.templateBytes)
      throw new Error(`${file.name} is larger than AWS's limit of ${QUOTAS.templateBytes} bytes.`);
    const bytes = await file.arrayBuffer();
    try {
      return [pathOf(file.name), new TextDecoder('utf-8', { fatal: true }).decode(bytes)] as const;
    } catch {
      throw new Error(`${file.name} is not UTF-8 text. Save it as UTF-8.`);
    }
  });
  return Object.fromEntries(await Promise.all(read));
}

/** The first file that no other mentions. */
export function rootOf(texts: Record<string, string>): string {
  const files = Object.keys(texts);
  const isNested = (file: string): boolean =>
    files.some((other) => other !== file && texts[other]?.includes(file.slice(1)));
  return files.find((file) => !isNested(file)) ?? files[0] ?? PASTED;
}
