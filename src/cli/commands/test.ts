export function test(_templates: string[], _flags: object): Promise<void> {
  throw new Error('This is not implemented.');
}
