import { Readable } from 'node:stream';
import type { EgressMode } from '../compute/compute.ts';
import { AllowList } from '../lib/allow-list.ts';
import { ApiError } from '../lib/api-error.ts';
import { bareHost, isAwsHost } from '../lib/aws-hosts.ts';
import type { HttpRequest, HttpResponse } from '../lib/http.ts';
import { textResponse } from '../lib/node-http.ts';
import type { Proxies } from '../lib/proxy/settings.ts';
import { type Mirror, Mirrors } from './mirrors.ts';
import { Outbound } from './outbound.ts';
import { PackageCache, packagesFolder } from './package-cache.ts';
import { Routes } from './routes.ts';
import { passOn } from './upstream.ts';
import { nameBelow, nameOf, urlOf } from './url-names.ts';

const CLI_HOST = 'awscli.amazonaws.com';
const CLI_ARCHIVE = /^awscli\.amazonaws\.com\/awscli-exe-linux-(x86_64|aarch64)(-[\d.]+)?\.zip$/;
/** The bucket's name is in the host or in the path. */
const HELPERS_ARCHIVE =
  /^(cloudformation-examples\.[^/]+|[^/]+\/cloudformation-examples)\/aws-cfn-bootstrap-(py3-)?(latest|[\d.-]+)\.tar\.gz$/;
const CLOUDWATCH_AGENT =
  /^(?:amazoncloudwatch-agent[.-][^/]+|[^/]+\/amazoncloudwatch-agent(?:-[a-z\d-]+)?)\/\w+\/(?:amd64|arm64)\/[\w.]+\/(?:amazon-cloudwatch-agent\.(rpm|deb)|AmazonCloudWatchAgent\.(zip))$/;
const SSM_AGENT =
  /(?:^|\/)(?:ec2-downloads-windows[./].*SSMAgent|amazon-ssm-[a-z\d-]+[./]).*\/amazon-ssm-agent\.(rpm|deb)$/;

export interface EgressOptions {
  mode: EgressMode;
  /** The entries of `--egress-allow`. */
  allow?: string[];
  proxies?: Proxies;
  mirrors: Mirror[];
  cacheFolder: string;
  /** The URL prefixes of the repositories that guest images install from. */
  packageSources: () => Promise<string[]>;
  log: (message: string) => void;
}

/** Answers the requests that guests make of the world outside AWS. */
export class Egress {
  readonly outbound: Outbound;
  readonly #routes: Routes;
  readonly #mirrors: Mirrors;
  readonly #packages: PackageCache;

  /** Throws a `HostError` for a mirror whose URL or path is wrong. */
  constructor(private readonly options: EgressOptions) {
    this.#routes = new Routes(new AllowList(options.mode === 'none' ? [] : options.allow), options.proxies);
    this.outbound = new Outbound(options.mode, this.#routes);
    this.#mirrors = new Mirrors(options.mirrors, this.#routes);
    this.#packages = new PackageCache(packagesFolder(options.cacheFolder), this.#routes, options.log);
  }

  /** Whether guests' requests for this host should come here. */
  async answersHost(host: string): Promise<boolean> {
    const name = bareHost(host);
    if (name === CLI_HOST && this.options.mode !== 'open') return true;
    return this.#mirrors.hasHost(name) || (await this.#sources()).some((source) => source.hostname === name);
  }

  async fromMirror(request: HttpRequest): Promise<HttpResponse | undefined> {
    const url = urlOf(request);
    return url && isRead(request) ? this.#mirrors.answer(request, url) : undefined;
  }

  /** Our helper scripts and agents always replace AWS's, since they report to us. The real CLI is the better one. */
  async fromInstallers(request: HttpRequest): Promise<HttpResponse | undefined> {
    const url = isRead(request) ? urlOf(request) : undefined;
    const name = url ? url.hostname + url.pathname : '';
    const agent = isAwsHost(url?.hostname ?? '') && (CLOUDWATCH_AGENT.exec(name) ?? SSM_AGENT.exec(name));
    if (agent) {
      const { cloudWatchAgentPackage, ssmAgentPackage } = await import('./installers.ts');
      const body = (SSM_AGENT.test(name) ? ssmAgentPackage : cloudWatchAgentPackage)(agent.slice(1).join(''));
      return { status: 200, headers: { 'content-type': 'application/octet-stream' }, body };
    }
    const isCli = CLI_ARCHIVE.test(name) && this.options.mode !== 'open';
    if (!isCli && !(HELPERS_ARCHIVE.test(name) && isAwsHost(url?.hostname ?? ''))) return undefined;
    const { cliArchive, helpersArchive } = await import('./installers.ts');
    const headers = { 'content-type': isCli ? 'application/zip' : 'application/x-tar' };
    return { status: 200, headers, body: isCli ? cliArchive() : await helpersArchive() };
  }

  /** Passes a request on if egress is open or its host is allowed. One that cannot or may not be reached gives a 502. */
  async fromInternet(request: HttpRequest): Promise<HttpResponse | undefined> {
    const url = urlOf(request);
    const mayPass = url && (this.options.mode === 'open' || this.#routes.allow.names(url.hostname));
    return mayPass ? passOn(this.#routes, request, url) : undefined;
  }

  /** Downloads over HTTPS for the server itself, from a mirror or else the internet. Gives undefined if neither may be asked. */
  async get(host: string, url: string, timeoutMs: number): Promise<{ status: number; body: Readable } | undefined> {
    const closed = AbortSignal.timeout(timeoutMs);
    const request = {
      method: 'GET',
      url,
      headers: { host },
      body: Readable.from([]),
      scheme: 'https',
      closed,
    } as const;
    const response = (await this.fromMirror(request)) ?? (await this.fromInternet(request));
    if (!response) return undefined;
    const { status, body = '' } = response;
    return { status, body: body instanceof Readable ? body : Readable.from([Buffer.from(body)]) };
  }

  async handle(request: HttpRequest): Promise<HttpResponse> {
    const url = urlOf(request);
    if (!url) return textResponse(400, "The request's host or path is malformed.");
    return (
      (await this.fromMirror(request)) ??
      (await this.fromInstallers(request)) ??
      (await this.#fromPackageSource(request, url)) ??
      (await this.fromInternet(request)) ??
      this.#refuse(request, url)
    );
  }

  async #sources(): Promise<URL[]> {
    return (await this.options.packageSources()).flatMap((source) => URL.parse(source) ?? []);
  }

  async #fromPackageSource(request: HttpRequest, url: URL): Promise<HttpResponse | undefined> {
    if (!isRead(request)) return undefined;
    const name = nameOf(url) ?? '';
    const source = (await this.#sources()).find((prefix) => nameBelow(nameOf(prefix) ?? '', name) !== undefined);
    if (!source) return undefined;
    // The request goes out with the source's own scheme, whichever the guest used.
    const upstream = Object.assign(new URL(source), { pathname: url.pathname, search: url.search });
    return this.options.mode === 'none'
      ? this.#packages.stored(request, upstream)
      : this.#packages.fetch(request, upstream);
  }

  #refuse(request: HttpRequest, url: URL): HttpResponse {
    // A query may hold a signature or a token.
    const target = url.origin + url.pathname;
    const cure = isRead(request) ? `--mirror ${target}=FILE, or with --egress open` : '--egress open';
    const message = `Stackyard blocked ${request.method} ${target}: egress is "${this.options.mode}". Serve with ${cure}.`;
    this.options.log(request.instanceId ? `${request.instanceId}: ${message}` : message);
    return { ...textResponse(403, message), refusal: new ApiError('Blocked', message, { status: 403 }) };
  }
}

function isRead({ method }: HttpRequest): boolean {
  return method === 'GET' || method === 'HEAD';
}
