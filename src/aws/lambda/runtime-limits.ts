// Recognises the failures that come from how our runtimes differ from Lambda's, so that no function is blamed for them.
import type { FunctionError, FunctionVersion } from './model.ts';
import { runtimeOf } from './settings.ts';

/** The standard modules that each release of Python dropped, by its minor version. */
const DROPPED_MODULES = new Map([
  [12, 'asynchat asyncore distutils imp smtpd'],
  [13, 'aifc audioop cgi cgitb chunk crypt imghdr lib2to3 mailcap nntplib pipes sndhdr spwd sunau telnetlib uu xdrlib'],
]);
/** The second wording is that of the CDK's AwsCustomResource. */
const MISSING_CLIENT =
  /Cannot find (?:module|package) '(@aws-sdk\/client-[\w-]+)'|Package (@aws-sdk\/client-[\w-]+) does not exist/;
const LOADING_NATIVE_CODE = /Import\w*Error|ModuleNotFoundError|ELF|shared object|NODE_MODULE_VERSION/;

/** Names the client of the SDK that a text says is missing. Lambda has them all. */
export function missingClientIn(text: string): string | undefined {
  const [, required, name = required] = MISSING_CLIENT.exec(text) ?? [];
  return name && `Stackyard's Node.js runtime lacks ${name}, which Lambda has.`;
}

export function limitBehind(
  { errorType, errorMessage }: FunctionError,
  { settings, code, layers }: FunctionVersion,
  { standIn, substitution }: { standIn: boolean; substitution?: string },
): string | undefined {
  const client = standIn ? missingClientIn(errorMessage) : undefined;
  if (client) return client;
  const module = /No module named '(\w+)/.exec(errorMessage)?.[1] ?? '';
  const minor = Number(runtimeOf(settings)?.version.split('.')[1]);
  const wasDropped = [...DROPPED_MODULES].some(([by, names]) => minor < by && names.split(' ').includes(module));
  if (substitution && wasDropped) return `Stackyard's Python no longer has the module ${module}. ${substitution}`;

  const isForeign = (settings.Architectures?.[0] === 'arm64') !== (process.arch === 'arm64');
  const difference = isForeign ? "Functions run on this host's architecture." : substitution;
  const isCompiled = [code, ...layers.map((layer) => layer.code)].some(
    (each) => each?.kind === 'archive' && each.hasNativeCode,
  );
  const told = `${errorType}: ${errorMessage.split('\n')[0]}`;
  if (!difference || !isCompiled || !LOADING_NATIVE_CODE.test(told)) return undefined;
  return `Stackyard may be unable to load the function's compiled code (${told}). ${difference}`;
}
