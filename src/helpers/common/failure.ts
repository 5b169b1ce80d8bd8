/** An expected way to fail. The message is AWS's where AWS has one. */
export class Failure extends Error {
  /** The cause and the cure, where the message does not give them. */
  readonly hint?: string;
  /** The end of what a failing program printed. */
  readonly output?: string;

  constructor(message: string, details: { hint?: string; output?: string } = {}) {
    super(message);
    this.hint = details.hint;
    this.output = details.output;
  }
}

export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error ? String(error.code) : undefined;
}

/** Hides the password in a URL, and a query that looks like a credential, as a presigned URL's is. */
export function redact(text: string): string {
  return text.replace(/\b(https?|ftp):\/\/[^\s'"]+/gi, (url) => {
    const [address = '', query = ''] = url.replace(/^(\w+:\/\/)[^/?]*@/, '$1***@').split(/(\?.*)/);
    return address + (/(sig|signature|token|key|keyid|secret|password|credential)=/i.test(query) ? '?***' : query);
  });
}
