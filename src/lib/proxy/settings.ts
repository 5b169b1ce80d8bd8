import { isIP } from 'node:net';
import { unescape } from 'node:querystring';
import { addressMatcher, unbracketed } from '../addresses.ts';
import { HostError } from '../host-error.ts';

// This file reads the variables that name this host's HTTP proxy.

export const PROXY_VARIABLES = ['http_proxy', 'https_proxy', 'no_proxy'].flatMap((name) => [name, name.toUpperCase()]);
/** These name files with further authorities to trust. */
export const TRUST_VARIABLES = ['NODE_EXTRA_CA_CERTS', 'SSL_CERT_FILE'];

const LOOPBACK = ['localhost', '127.0.0.0/8', '::1'];

/** One proxy. Its user and password are private members, so that nothing which prints it shows them. */
export class HttpProxy {
  /** The URL without user and password, which is how messages name it. */
  readonly origin: string;
  readonly #url: URL;

  constructor(
    readonly variable: string,
    text: string,
  ) {
    const url = URL.parse(text.includes('://') ? text : `http://${text}`);
    // The text is not repeated, as it may hold a password. A raw `/`, `?` or `#` in one would make the user the host.
    if (!url || !/^https?:$/.test(url.protocol) || url.pathname + url.search + url.hash !== '/') {
      throw new HostError(
        `${variable} is not the URL of an HTTP proxy.`,
        'Write http://HOST:PORT, or http://USER:PASSWORD@HOST:PORT with the password percent-encoded, or unset it.',
      );
    }
    this.origin = url.origin;
    this.#url = url;
  }

  get host(): string {
    return unbracketed(this.#url.hostname);
  }

  get port(): number {
    return Number(this.#url.port || (this.speaksTls ? 443 : 80));
  }

  get speaksTls(): boolean {
    return this.#url.protocol === 'https:';
  }

  get hasUser(): boolean {
    return this.#url.username !== '';
  }

  /** The headers that sign in to it. */
  headers(): Record<string, string> {
    const pair = `${unescape(this.#url.username)}:${unescape(this.#url.password)}`;
    return this.hasUser ? { 'proxy-authorization': `Basic ${Buffer.from(pair).toString('base64')}` } : {};
  }

  /** The URL for other programs, with the password. The port is spelled out, since curl would assume 1080. */
  secretUrl(): string {
    const { protocol, username, password, hostname } = this.#url;
    return `${protocol}//${this.hasUser ? `${username}:${password}@` : ''}${hostname}:${this.port}`;
  }
}

export class Proxies {
  private constructor(
    readonly http: HttpProxy,
    readonly https: HttpProxy,
    private readonly exempt: string[],
  ) {}

  /** Lower case wins, as with curl. A proxy that is named for one scheme alone serves both. */
  static from(environment: NodeJS.ProcessEnv): Proxies | undefined {
    const read = (name: string): [name: string, text: string] | undefined => {
      const found = [name, name.toUpperCase()].find((each) => environment[each]?.trim());
      return found === undefined ? undefined : [found, environment[found]!.trim()];
    };
    const exempt =
      read('no_proxy')?.[1]
        .toLowerCase()
        .split(/[\s,]+/)
        .filter(Boolean) ?? [];
    const [http, https] = [read('http_proxy') ?? read('https_proxy'), read('https_proxy') ?? read('http_proxy')];
    if (!http || !https || exempt.includes('*')) return undefined;
    return new Proxies(new HttpProxy(...http), new HttpProxy(...https), exempt);
  }

  /** The proxy for a URL, unless `NO_PROXY` exempts its host. */
  for(url: URL): HttpProxy | undefined {
    const isSecure = url.protocol === 'https:';
    const [host, port] = [unbracketed(url.hostname), url.port || (isSecure ? '443' : '80')];
    if ([...LOOPBACK, ...this.exempt].some((entry) => covers(entry, host, port))) return undefined;
    return isSecure ? this.https : this.http;
  }

  /** The same settings for other programs, in both cases, since apt reads only one. They hold the password. */
  secretVariables(): Record<string, string> {
    const exempt = [...new Set([...this.exempt, 'localhost', '127.0.0.1'])].join();
    const values = { http_proxy: this.http.secretUrl(), https_proxy: this.https.secretUrl(), no_proxy: exempt };
    return Object.fromEntries(PROXY_VARIABLES.map((name) => [name, values[name.toLowerCase() as keyof typeof values]]));
  }

  describe(): string {
    const [http, https] = [this.http, this.https].map(
      ({ origin, hasUser }) => origin + (hasUser ? ' with a password' : ''),
    );
    const both = http === https ? `${https}` : `${https} for HTTPS and ${http} for HTTP`;
    return this.exempt.length > 0 ? `${both}, except for ${this.exempt.join(', ')}` : both;
  }
}

/** An entry is an address, a range, or a domain with all below it. An IPv4 address or a domain may have a port. */
function covers(entry: string, host: string, port: string): boolean {
  const [, network = '', bits] = /^(.+?)(?:\/(\d+))?$/.exec(entry) ?? [];
  if (isIP(network)) {
    const isRange = Number(bits ?? 0) <= (isIP(network) === 4 ? 32 : 128);
    return isRange && isIP(host) !== 0 && addressMatcher([entry])(host);
  }
  const [name = '', only = port] = entry.replace(/^\*?\./, '').split(':');
  return only === port && `.${host}`.endsWith(`.${name}`);
}

/** Hides the user and password of each URL in what another program has printed. */
export function withoutPasswords(text: string): string {
  return text.replace(/:\/\/[^\s/@]*:[^\s/]*@/g, '://***@');
}
