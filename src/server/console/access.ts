import { randomBytes } from 'node:crypto';
import { ApiError } from '../../lib/api-error.ts';
import { sameSignature } from '../../lib/hmac.ts';
import type { HttpRequest } from '../../lib/http.ts';
import { CONSOLE_PATH, type ConsoleLinks } from '../../protocol/control/console.ts';
import type { ServerStatus } from '../../protocol/control/control.ts';
import { isSharedName } from '../sharing.ts';

const TICKET_LIFE_MS = 120_000;

/** The scheme is `https` on the port that other machines reach, and only there. */
type Arrival = Pick<HttpRequest, 'scheme' | 'headers'>;

const newSecret = (): string => randomBytes(32).toString('base64url');

/**
 * Decides who may use the console. The token dies with the server, because an open page goes on sending it to the port,
 * which anybody may have taken by then.
 */
export class Access {
  private readonly token = newSecret();
  private readonly tickets = new Set<string>();
  private readonly hosts: string[];

  constructor(private readonly status: ServerStatus) {
    const { host, hostname } = new URL(status.endpoint);
    this.hosts = [host, host.replace(hostname, 'localhost')];
  }

  /** The secrets are in the fragment, which a browser sends to nobody. */
  links({ scheme, headers }: Arrival): ConsoleLinks {
    const ticket = newSecret();
    this.tickets.add(ticket);
    setTimeout(() => this.tickets.delete(ticket), TICKET_LIFE_MS).unref();
    const page = `${scheme}://${headers.host}${CONSOLE_PATH}`;
    return { link: `${page}#token=${this.token}`, oneUseLink: `${page}#token=${ticket}` };
  }

  /** Gives the token for the secret of either link. */
  redeem(secret: string): string {
    if (!this.tickets.delete(secret)) this.checkToken(secret);
    return this.token;
  }

  /** Refuses any host name but ours, since another is one that somebody has pointed at our address (DNS rebinding). */
  checkHost({ scheme, headers: { host = '' } }: Arrival): void {
    const { sharing } = this.status.options;
    if (scheme === 'https' ? isSharedName(sharing, host) : this.hosts.includes(host)) return;
    const hosts = scheme === 'https' && sharing ? sharing.names : this.hosts;
    throw forbidden(`The console answers only at ${hosts.join(' and ')}.`);
  }

  /** Guests serve pages from this very address, on other ports. A program that is no browser sends neither header. */
  checkOrigin({ scheme, headers: { host, origin, 'sec-fetch-site': site = 'same-origin' } }: Arrival): void {
    if (site !== 'same-origin' || (origin !== undefined && origin !== `${scheme}://${host}`))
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
