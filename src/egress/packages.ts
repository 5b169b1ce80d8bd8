// Writes deb and RPM packages that hold no files, and only run a command when they are installed and removed.
import { createHash } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { Header } from 'tar';

export interface ScriptPackage {
  name: string;
  version: string;
  install: string;
  remove: string;
}

const padded = (data: Buffer, unit: number, fill = 0): Buffer =>
  Buffer.concat([data, Buffer.alloc((unit - (data.length % unit)) % unit, fill)]);

function tarOf(files: Record<string, string>): Buffer {
  const members = Object.entries(files).flatMap(([path, text]) => {
    const header = new Header({ path, mode: 0o755, size: Buffer.byteLength(text), type: 'File', mtime: new Date(0) });
    header.encode();
    return [header.block!, padded(Buffer.from(text), 512)];
  });
  return gzipSync(Buffer.concat([...members, Buffer.alloc(1024)]));
}

export function debOf({ name, version, install, remove }: ScriptPackage): Buffer {
  const members = {
    'debian-binary': Buffer.from('2.0\n'),
    'control.tar.gz': tarOf({
      control: `Package: ${name}\nVersion: ${version}-1\nArchitecture: all\nMaintainer: Stackyard\nDescription: Stackyard's ${name}\n`,
      postinst: `#!/bin/sh\n${install}\n`,
      prerm: `#!/bin/sh\n[ "$1" != remove ] || ${remove}\n`,
    }),
    'data.tar.gz': tarOf({}),
  };
  const entries = Object.entries(members).flatMap(([path, data]) => [
    Buffer.from(`${path.padEnd(16)}${'0'.padEnd(12)}0     0     100644  ${String(data.length).padEnd(10)}\`\n`),
    padded(data, 2, 0x0a),
  ]);
  return Buffer.concat([Buffer.from('!<arch>\n'), ...entries]);
}

const TYPES = { int32: 4, string: 6, binary: 7, strings: 8 };
const REGIONS = { signature: 62, header: 63 };
const TAGS = {
  sha256: 273,
  name: 1000,
  version: 1001,
  release: 1002,
  summary: 1004,
  size: 1009,
  os: 1021,
  arch: 1022,
  postin: 1024,
  preun: 1025,
  sourceRpm: 1044,
  postinProgram: 1086,
  preunProgram: 1087,
  payloadFormat: 1124,
  payloadCompressor: 1125,
  payloadDigest: 5092,
  payloadDigestAlgorithm: 5093,
};
const SHA256_ALGORITHM = 8;

function integers(...values: number[]): Buffer {
  const data = Buffer.alloc(4 * values.length);
  for (const [index, value] of values.entries()) data.writeInt32BE(value, 4 * index);
  return data;
}

/** An RPM header: an index, whose first entry says that all belong to one region, and then the entries' data. */
function headerOf(region: number, values: Partial<Record<keyof typeof TAGS, string | [string] | number>>): Buffer {
  let data: Buffer = Buffer.alloc(0);
  const index = Object.entries(values).map(([key, value]) => {
    const isNumber = typeof value === 'number';
    const start = isNumber ? padded(data, 4) : data;
    data = Buffer.concat([start, isNumber ? integers(value) : Buffer.from(`${String(value)}\0`)]);
    const type = isNumber ? TYPES.int32 : Array.isArray(value) ? TYPES.strings : TYPES.string;
    return integers(TAGS[key as keyof typeof TAGS], type, start.length, 1);
  });
  const count = index.length + 1;
  const regionAt = (offset: number): Buffer => integers(region, TYPES.binary, offset, 16);
  const start = [Buffer.from('8eade80100000000', 'hex'), integers(count, data.length + 16)];
  return Buffer.concat([...start, regionAt(data.length), ...index, data, regionAt(-16 * count)]);
}

export function rpmOf({ name, version, install, remove }: ScriptPackage): Buffer {
  const sha256 = (data: Buffer): string => createHash('sha256').update(data).digest('hex');
  const emptyCpio = `070701${'0'.repeat(88)}0000000b${'0'.repeat(8)}TRAILER!!!\0`;
  const payload = gzipSync(padded(Buffer.from(emptyCpio), 4));
  const header = headerOf(REGIONS.header, {
    name,
    version,
    release: '1',
    summary: `Stackyard's ${name}`,
    size: 0,
    os: 'linux',
    arch: 'noarch',
    postin: install,
    preun: `[ "$1" != 0 ] || ${remove}`,
    sourceRpm: `${name}-${version}-1.src.rpm`,
    postinProgram: '/bin/sh',
    preunProgram: '/bin/sh',
    payloadFormat: 'cpio',
    payloadCompressor: 'gzip',
    payloadDigest: [sha256(payload)],
    payloadDigestAlgorithm: SHA256_ALGORITHM,
  });
  // The lead gives the format's version, and says that a signature header follows.
  const lead = Buffer.alloc(96);
  lead.write('edabeedb0300', 'hex');
  lead.write('00010005', 76, 'hex');
  return Buffer.concat([lead, padded(headerOf(REGIONS.signature, { sha256: sha256(header) }), 8), header, payload]);
}
