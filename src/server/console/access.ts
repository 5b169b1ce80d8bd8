import { randomBytes } from 'node:crypto';
import { ApiError } from '../../protocol/api-error.ts';
import { CONSOLE_PATH, type ConsoleLinks } from '../../protocol/console.ts';
import { sameSignature } from '../../services/signing.ts';

const TICKET_LIFE_MS = 120_000;

type Headers = Record<string, string | undefined>;

const newSecret = (): string => randomBytes(32).toString('base64url');

/**
 * Who may use the console. The token dies with the server: an open page goes on sending it to the port, which anybody
 * may have taken by then.
 */
export class Access {
  private readonly token = newSecret();
  private readonly tickets = new Set<string>();
  private readonly hosts: string[];

  constructor(private readonly endpoint: string) {
    const { host, hostname } = new URL(endpoint);
    this.hosts = [host, host.replace(hostname, 'localhost')];
  }

  /** The secrets are in the fragment, which a browser sends to nobody. */
  links(): ConsoleLinks {
    const ticket = newSecret();
    this.tickets.add(ticket);
    setTimeout(() => this.tickets.delete(ticket), TICKET_LIFE_MS).unref();
    const page = `${this.endpoint}${CONSOLE_PATH}`;
    return { link: `${page}#token=${this.token}`, oneUseLink: `${page}#token=${ticket}` };
  }

  /** Gives the token for the secret of either link. */
  redeem(secret: string): string {
    if (!this.tickets.delete(secret)) this.checkToken(secret);
    return this.token;
  }

  /** Any other name is one that somebody has pointed at loopback. */
  checkHost({ host = '' }: Headers): void {
    if (!this.hosts.includes(host)) throw forbidden(`The console answers only at ${this.hosts.join(' and ')}.`);
  }

  /** Guests serve pages from this very address, on other ports. A program that is no browser sends neither header. */
  checkOrigin({ host, origin, 'sec-fetch-site': site = 'same-origin' }: Headers): void {
    if (site !== 'same-origin' || (origin !== undefined && origin !== `http://${host}`))
      throw forbidden("Only the console's own page may call this.");
  }

  checkToken(presented: string): void {
    if (!sameSignature(presented, this.token))
      throw new ApiError('InvalidToken', 'This needs the token that `stackyard console` hands out.', { status: 401 });
  }
}

function forbidden(message: string): ApiError {
  return new ApiError('AccessDenied', message, { status: 403 });
}
