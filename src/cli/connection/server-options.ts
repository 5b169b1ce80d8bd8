import { statSync } from 'node:fs';
import { isIPv4 } from 'node:net';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { addressMatcher, PRIVATE_RANGES } from '../../lib/addresses.ts';
import { readAllowEntry } from '../../lib/allow-list.ts';
import { GUEST_MODES, type GuestMode } from '../../lib/guest-kinds.ts';
import { withoutPasswords } from '../../lib/proxy/settings.ts';
import { isServerUrl, type ServerOptions } from '../../protocol/control/control.ts';
import { UsageError } from '../usage-error.ts';
import { readSharing, sharingFlags } from './sharing-options.ts';
import { variable } from './variables.ts';

/** The modes run from the widest to the narrowest. */
export const EGRESS_MODES = ['open', 'packages', 'none'] as const;

export interface ServeFlags {
  port?: string;
  egress?: string;
  egressAllow?: string[];
  mirror?: string[];
  image?: string[];
  serviceDomain?: string;
  myAddress?: string;
  timeScale?: string;
  maxGuests?: string;
  guests?: string;
  /** False for `--no-boot`. */
  boot?: boolean;
  host?: string;
  tlsPort?: string;
  tlsName?: string[];
  tlsCert?: string;
  tlsKey?: string;
}

const DEFAULTS: ServerOptions = { egress: 'open', mirrors: [], images: [], boot: true };

/** These blank variables keep a detached server from taking any option that its flags do not give. */
export const NO_OPTION_VARIABLES = Object.fromEntries(
  'PORT EGRESS_ALLOW MIRROR IMAGE SERVICE_DOMAIN MY_ADDRESS TIME_SCALE MAX_GUESTS GUESTS NO_BOOT HOST TLS_PORT TLS_NAME TLS_CERT TLS_KEY'
    .split(' ')
    .map((name) => [`STACKYARD_${name}`, '']),
);

/** Flags win over variables, and those over `base`. A variable that takes several values has one on each line. */
export function serverOptions(flags: ServeFlags, base = DEFAULTS): ServerOptions {
  const list = (name: string): string[] | undefined => variable(name)?.split(/\s*\n\s*/);
  const port = flags.port ?? variable('PORT');
  const serviceDomain = flags.serviceDomain ?? variable('SERVICE_DOMAIN') ?? base.serviceDomain;
  const myAddress = flags.myAddress ?? variable('MY_ADDRESS') ?? base.myAddress;
  const timeScale = flags.timeScale ?? variable('TIME_SCALE');
  const maxGuests = flags.maxGuests ?? variable('MAX_GUESTS');
  const noBoot = variable('NO_BOOT');
  const tlsPort = flags.tlsPort ?? variable('TLS_PORT');
  const sharing = readSharing({
    host: flags.host ?? variable('HOST'),
    port: tlsPort === undefined ? undefined : readPort(tlsPort),
    names: flags.tlsName ?? list('TLS_NAME'),
    cert: flags.tlsCert ?? variable('TLS_CERT'),
    key: flags.tlsKey ?? variable('TLS_KEY'),
  });
  const egress = readEgress(flags.egress ?? variable('EGRESS') ?? base.egress);
  if (egress === 'none' && flags.egressAllow?.length)
    throw new UsageError('Nothing leaves a guest when egress is none. Use --egress-allow with packages or open.');
  const egressAllow = (flags.egressAllow ?? list('EGRESS_ALLOW'))?.map(readAllowed) ?? base.egressAllow;
  return {
    port: port === undefined ? base.port : readPort(port),
    egress,
    egressAllow: egress === 'none' ? undefined : egressAllow,
    mirrors: (flags.mirror ?? list('MIRROR'))?.map(readMirror) ?? base.mirrors,
    images: (flags.image ?? list('IMAGE'))?.map(readImage) ?? base.images,
    serviceDomain: serviceDomain && readDomain(serviceDomain),
    myAddress: myAddress && readAddress(myAddress),
    timeScale: timeScale === undefined ? base.timeScale : readTimeScale(timeScale),
    maxGuests: maxGuests === undefined ? base.maxGuests : readMaxGuests(maxGuests),
    guests: readGuests(flags.guests) ?? base.guests,
    boot: flags.boot !== false && (noBoot === undefined ? base.boot : /^(0|false|no)$/i.test(noBoot)),
    sharing: sharing ?? base.sharing,
  };
}

export function asFlags(options: Partial<ServerOptions>): string[] {
  const { port, egress, mirrors, images, serviceDomain, myAddress, timeScale, maxGuests, boot, sharing } = options;
  return [
    ...(egress ? [`--egress=${egress}`] : []),
    ...(options.egressAllow ?? []).map((entry) => `--egress-allow=${entry}`),
    ...(port === undefined ? [] : [`--port=${port}`]),
    ...(mirrors ?? []).map(({ url, path }) => `--mirror=${url}=${path}`),
    ...(images ?? []).map(({ id, reference }) => `--image=${id}=${reference}`),
    ...(serviceDomain ? [`--service-domain=${serviceDomain}`] : []),
    ...(myAddress ? [`--my-address=${myAddress}`] : []),
    ...(timeScale ? [`--time-scale=${timeScale}`] : []),
    ...(maxGuests ? [`--max-guests=${maxGuests}`] : []),
    ...(options.guests ? [`--guests=${options.guests}`] : []),
    ...(boot === false ? ['--no-boot'] : []),
    ...(sharing ? sharingFlags(sharing) : []),
  ];
}

function readPort(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new UsageError(`The port must be a number from 0 to 65535, not "${text}".`);
}

function readTimeScale(text: string): number {
  if (/^\d+(\.\d+)?$/.test(text) && Number(text) >= 1 && Number(text) <= 1000) return Number(text);
  throw new UsageError(`The time scale must be a number from 1 to 1000, not "${text}".`);
}

function readMaxGuests(text: string): number {
  if (/^[1-9]\d{0,3}$/.test(text)) return Number(text);
  throw new UsageError(`--max-guests must be a whole number from 1 to 9999, not "${text}".`);
}

/** Reads `--guests`, or else its variable. */
export function readGuests(flag: string | undefined): GuestMode | undefined {
  const text = flag ?? variable('GUESTS');
  const mode = GUEST_MODES.find((each) => each === text);
  if (mode || text === undefined) return mode;
  throw new UsageError(`--guests must be one of ${GUEST_MODES.join(', ')}, not "${text}".`);
}

function readEgress(text: string): ServerOptions['egress'] {
  const mode = EGRESS_MODES.find((each) => each === text);
  if (mode) return mode;
  throw new UsageError(`The egress mode must be one of ${EGRESS_MODES.join(', ')}, not "${text}".`);
}

function readAllowed(text: string): string {
  const read = readAllowEntry(text);
  if ('entry' in read) return read.entry;
  throw new UsageError(`--egress-allow cannot admit "${withoutPasswords(text)}": ${read.problem}`);
}

function readDomain(text: string): string {
  if (/^[a-z\d-]+(\.[a-z\d-]+)*\.?$/i.test(text)) return text.toLowerCase().replace(/\.$/, '');
  throw new UsageError(`The service domain must be a DNS name such as cloud.example, not "${text}".`);
}

function readAddress(text: string): string {
  if (isIPv4(text) && !addressMatcher(PRIVATE_RANGES)(text)) return text;
  throw new UsageError(`--my-address must be a public IPv4 address, not "${text}".`);
}

function readMirror(text: string): ServerOptions['mirrors'][number] {
  // A URL has an equals sign of its own only in its query.
  const [, url, path] = (text.includes('?') ? /^(.+)=(.+)$/ : /^(.+?)=(.+)$/).exec(text) ?? [];
  if (url && path) return { url: url.trim(), path: isServerUrl(path.trim()) ? path.trim() : resolve(path.trim()) };
  throw new UsageError(`A mirror is written URL=PATH, not "${text}".`);
}

/** What is written as a path, or ends as cloud images do, is a file and no OCI reference. */
const DISK_FILE = /^[./~]|\.(qcow2|img)$/i;

function readImage(text: string): ServerOptions['images'][number] {
  const [, id, reference] = /^\s*([^=\s]+)\s*=\s*(\S.*?)\s*$/.exec(text) ?? [];
  if (id && reference && DISK_FILE.test(reference)) {
    const file = resolve(reference.replace(/^~(?=\/)/, homedir()));
    if (statSync(file, { throwIfNoEntry: false })?.isFile()) return { id, reference: file };
    throw new UsageError(`There is no disk image at ${file}.`);
  }
  if (id && reference && !/\s/.test(reference)) return { id, reference };
  throw new UsageError(`An image is written ID=REF or ID=FILE, not "${text}".`);
}
