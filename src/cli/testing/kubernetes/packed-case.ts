import { copyFileSync, existsSync, mkdirSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { dirname, isAbsolute, join, sep } from 'node:path';
import { PROXY_VARIABLES, Proxies } from '../../../lib/proxy/settings.ts';
import { privateAuthorities, saveBundle } from '../../../lib/proxy/trust.ts';
import { isServerUrl, type ServerOptions } from '../../../protocol/control/control.ts';
import { UsageError } from '../../usage-error.ts';
import type { PlannedCase } from '../find-cases.ts';

// This file gathers all that a case takes from the client's machine, and sets it up again in the pod.

/** What all the cases of a run share. */
export interface Settings {
  options: ServerOptions;
  /** Messages name files as they are seen from here. */
  workingFolder: string;
  variables: Record<string, string>;
  /** The authorities that the client trusts beyond the public ones, such as its company's, in PEM. */
  authorities: string;
}

export interface PackedCase extends Settings {
  planned: PlannedCase;
  /** The nested templates that `--assume` looks for in the repository. */
  uploads: string[];
}

const SERVER_VARIABLES = ['STACKYARD_ACCOUNT', 'STACKYARD_DISK_BYTES', 'STACKYARD_KVM'];
/** Matches a URL, a proxy's address or an image's reference whose host is the machine itself. */
const ON_LOOPBACK = /^(\w+:\/\/)?([^/]*@)?(localhost|127(\.\d+){3}|\[::1\])(:\d+)?(\/|$)/i;

/** Reads the run's settings, and lists their files. It refuses what only this machine can reach. */
export function packSettings(usual: ServerOptions): { settings: Settings; files: string[] } {
  const { boot } = usual;
  const options = { ...usual, sharing: undefined, images: boot ? usual.images : [] };
  const valuesOf = (names: string[]): [string, string][] =>
    names.flatMap((name) => (process.env[name]?.trim() ? [[name, process.env[name].trim()]] : []));
  const proxies = boot ? valuesOf(PROXY_VARIABLES) : [];
  // This refuses a malformed address once, and not in every pod.
  if (boot) Proxies.from(process.env);

  const refuseLocal = (what: string, address: string, cure: string): void => {
    if (ON_LOOPBACK.test(address)) throw new UsageError(`${what} is on this machine, which pods cannot reach. ${cure}`);
  };
  for (const [name, value] of proxies.filter(([name]) => name.toUpperCase() !== 'NO_PROXY')) {
    refuseLocal(`The proxy in ${name}`, value, 'Name the proxy that the cluster uses, or unset it.');
  }
  for (const { url, path } of options.mirrors) {
    refuseLocal(`The server that mirrors ${url}`, path, 'Name a folder, or a server that the cluster reaches.');
  }
  for (const { id, reference } of options.images) {
    refuseLocal(`The image of ${id}`, reference, 'Push it to a registry that the cluster reaches.');
  }

  return {
    settings: {
      options,
      workingFolder: process.cwd(),
      variables: Object.fromEntries([...valuesOf(SERVER_VARIABLES), ...proxies]),
      authorities: boot ? privateAuthorities().join('') : '',
    },
    files: [
      ...options.mirrors.filter(({ path }) => !isServerUrl(path)).flatMap(mirroredFiles),
      ...options.images.map(({ reference }) => reference).filter(isAbsolute),
    ],
  };
}

/** As in a mirror itself, a symbolic link that leads out of the folder counts as absent. */
function mirroredFiles({ url, path }: ServerOptions['mirrors'][number]): string[] {
  if (!existsSync(path)) throw new UsageError(`Cannot mirror ${url}: ${path} does not exist.`);
  const root = realpathSync(path);
  function below(entry: string, parents: string[]): string[] {
    const real = existsSync(entry) ? realpathSync(entry) : '';
    if (!join(real, sep).startsWith(join(root, sep)) || parents.includes(real)) return [];
    const found = statSync(real);
    if (!found.isDirectory()) return found.isFile() ? [entry] : [];
    return readdirSync(entry).flatMap((name) => below(join(entry, name), [...parents, real]));
  }
  return below(path, []);
}

export async function packCase(
  planned: PlannedCase,
  shared: ReturnType<typeof packSettings>,
): Promise<{ packed: PackedCase; files: string[] }> {
  const uploads = await uploadsOf(planned, shared.settings.options.boot);
  const given = objectFilesOf(planned).map(({ file }) => file);
  return {
    packed: { ...shared.settings, planned, uploads },
    files: [...new Set([...shared.files, ...given, ...uploads])],
  };
}

function objectFilesOf({ steps }: PlannedCase): { file: string }[] {
  const objects = steps.flatMap(({ given }) => given.buckets).flatMap(({ objects }) => objects);
  return objects.filter((object) => 'file' in object);
}

/** A server also reads these without `--assume`, to tell whether that option would help. */
async function uploadsOf({ steps }: PlannedCase, boot: boolean): Promise<string[]> {
  const nesting = steps.filter(({ request }) => request.texts[request.file]?.includes('TemplateURL'));
  if (nesting.length === 0) return [];
  const { filesToUpload } = await import('../../../operations/assume/checks-draft.ts');
  return nesting.flatMap(({ request }) => filesToUpload(request, boot));
}

/** In the pod, points the case and this process at the files, which lie below `folder` at their paths on the client. */
export function unpackCase(packed: PackedCase, folder: string): void {
  const { planned, options, workingFolder, variables, authorities, uploads } = packed;
  for (const object of objectFilesOf(planned)) object.file = join(folder, object.file);
  for (const image of options.images) if (isAbsolute(image.reference)) image.reference = join(folder, image.reference);
  for (const mirror of options.mirrors.filter(({ path }) => !isServerUrl(path))) {
    mirror.path = join(folder, mirror.path);
    // A folder without files has not been made yet.
    if (!existsSync(mirror.path)) mkdirSync(mirror.path, { recursive: true });
  }
  Object.assign(process.env, variables);
  if (authorities) process.env.NODE_EXTRA_CA_CERTS = saveBundle(folder, authorities);
  // These are looked for beside the template, whose path stays the client's.
  for (const file of uploads) {
    mkdirSync(dirname(file), { recursive: true });
    copyFileSync(join(folder, file), file);
  }
  mkdirSync(workingFolder, { recursive: true });
  process.chdir(workingFolder);
}
