import { HostError } from '../../lib/host-error.ts';
import { probe, probeSignIn } from '../../lib/proxy/client.ts';
import { Proxies, TRUST_VARIABLES, withoutPasswords } from '../../lib/proxy/settings.ts';
import { saveHostTrust } from '../../lib/proxy/trust.ts';
import type { ContainerRuntime } from '../docker/connect.ts';

// apt, dnf, npm and the container runtime each talk to a proxy themselves, and say little of why that failed.

/** How those programs begin to name a URL that they could not fetch. */
const FAILED_URL =
  /(?:Failed to fetch|Curl error|Status code|request to|\bGET|\b(?:Get|Head) ").*?(https?:\/\/[^\s"]+)/;
/** apt only warns of a proxy that is down, and then fails for want of packages. */
const NO_PACKAGES = /Unable to locate package|no installation candidate|mmdebstrap ended/;
const FAILED_REGISTRY = /pinging container registry (\S+):/;

export interface BuildProxy {
  proxies: Proxies;
  /** A file with every authority that this host trusts. */
  trustFile: string;
}

export const RUNTIME_NEEDS_PROXY =
  'The container runtime pulls images by itself, and has no proxy. Set HTTPS_PROXY and NO_PROXY for its service ' +
  "(`sudo systemctl edit docker`), add your company's authority to the system's trust store, and restart it.";

/** npm, mmdebstrap and our Podman service inherit the proxy and this host's authorities in the form that each reads. */
export function adoptProxy(cacheFolder: string): BuildProxy | undefined {
  const proxies = Proxies.from(process.env);
  if (!proxies) return undefined;
  const trustFile = saveHostTrust(cacheFolder);
  Object.assign(process.env, proxies.secretVariables());
  for (const name of TRUST_VARIABLES) process.env[name] = trustFile;
  return { proxies, trustFile };
}

const explained = new WeakSet<Error>();

/** Asks the proxy for what a build or a pull could not fetch, and adds what is in the way to the error. */
export async function explainProxyFailure(
  error: unknown,
  proxies: Proxies,
  runtime: ContainerRuntime,
): Promise<unknown> {
  if (!(error instanceof Error) || explained.has(error)) return error;
  error.message = withoutPasswords(error.message);
  const registry = FAILED_REGISTRY.exec(error.message)?.[1];
  const url = URL.parse(FAILED_URL.exec(error.message)?.[1] ?? (registry ? `https://${registry}/v2/` : ''));
  const proxy = url && proxies.for(url);
  const isBuild = error instanceof HostError;
  const problem = url
    ? proxy && (await probe(proxy, url))
    : NO_PACKAGES.test(error.message) && (await probeSignIn(proxies.http));
  const cure = problem ? problem.message : !isBuild && proxy && !runtime.hasProxy && RUNTIME_NEEDS_PROXY;
  const result = cure ? new HostError(error.message, cure, { cause: error }) : error;
  explained.add(result);
  return result;
}
