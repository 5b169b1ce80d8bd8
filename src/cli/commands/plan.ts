export function plan(_template: string, _flags: object): Promise<void> {
  throw new Error('This is not implemented.');
}
