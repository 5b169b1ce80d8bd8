export function check(_templates: string[], _flags: object): Promise<void> {
  throw new Error('This is not implemented.');
}
