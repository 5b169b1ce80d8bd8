// Reads either agent's configuration into one plan of what to ship.
import { existsSync, readdirSync } from 'node:fs';
import { hostname } from 'node:os';
import type { JsonObject } from '../../lib/json.ts';
import { DEFAULT_REGION } from '../../lib/regions.ts';
import { identityDocument, privateHostname } from '../aws/imds.ts';
import { Failure } from '../common/failure.ts';
import { readText } from '../common/files.ts';
import type { Proxies } from '../http/proxy.ts';
import { Ini } from '../hup/ini.ts';
import { agentProxies } from './api.ts';
import { AGENT } from './configuration.ts';
import { COLLECT_LIST, memberAt } from './refusals.ts';
import { warn } from './warn.ts';

export interface LogFile {
  /** A path, perhaps with wildcards. Only the newest match is followed, unless each has a stream of its own. */
  pattern: string;
  hasStreamPerFile?: boolean;
  blacklist?: string;
  group: string;
  stream: string;
  retentionDays?: number;
  /** The expression that a line matches if it begins an event. */
  eventStart?: string;
  filters?: { type?: string; expression?: string }[];
}

export interface Plan {
  /** The agent's name, for messages. */
  title: string;
  ownLog: string;
  region: string;
  endpoint?: string;
  proxies?: Proxies;
  /** The user as whom files are read. */
  user?: string;
  files: LogFile[];
}

interface Collected {
  file_path: string;
  log_group_name?: string;
  log_stream_name?: string;
  retention_in_days?: number;
  multi_line_start_pattern?: string;
  timestamp_format?: string;
  publish_multi_logs?: boolean;
  blacklist?: string;
  filters?: LogFile['filters'];
}

export async function cloudWatchPlan(configuration: JsonObject): Promise<Plan> {
  const setting = (...keys: string[]): string | undefined => memberAt(configuration, ...keys) as string | undefined;
  const { region, fill } = await placeholders();
  const collected = (memberAt(configuration, ...COLLECT_LIST) ?? []) as unknown as Collected[];
  const untried = [
    setting('logs', 'logs_collected', 'journald') && 'it ships nothing from journald',
    collected.length > 0 &&
      (setting('logs', 'credentials', 'role_arn') ?? setting('agent', 'credentials', 'role_arn')) &&
      "it ships under the instance's role, and does not assume role_arn",
  ];
  for (const limit of untried.filter(Boolean)) {
    warn(`Stackyard's CloudWatch agent differs: ${limit}.`, 'inert-service');
  }
  return {
    title: 'The CloudWatch agent',
    ownLog: setting('agent', 'logfile') || `${AGENT}/logs/amazon-cloudwatch-agent.log`,
    region: setting('agent', 'region') ?? region,
    endpoint: setting('logs', 'endpoint_override'),
    proxies: agentProxies(),
    user: setting('agent', 'run_as_user'),
    files: collected.map((file) => ({
      pattern: file.file_path,
      hasStreamPerFile: file.publish_multi_logs,
      blacklist: file.blacklist,
      group: fill(file.log_group_name ?? file.file_path.replace(/\.[^./]*$/, '').replace(/[^\w./#-]/g, '_')),
      stream: fill(file.log_stream_name ?? setting('logs', 'log_stream_name') ?? '{instance_id}'),
      retentionDays: file.retention_in_days === -1 ? undefined : file.retention_in_days,
      eventStart: eventStartOf(file.multi_line_start_pattern, file.timestamp_format),
      filters: file.filters,
    })),
  };
}

export async function awslogsPlan(folder = '/etc/awslogs'): Promise<Plan> {
  const more = existsSync(`${folder}/config`)
    ? readdirSync(`${folder}/config`).filter((name) => !name.startsWith('.'))
    : [];
  const streams = iniOf([`${folder}/awslogs.conf`, ...more.map((name) => `${folder}/config/${name}`)]);
  const { fill } = await placeholders();
  const files = streams.sections
    .filter((section) => section !== 'general')
    .map((section) => {
      const required = (key: string): string => {
        const value = streams.get(section, key);
        if (!value) throw new Failure(`No option '${key}' in section: '${section}'`);
        return value;
      };
      return {
        pattern: required('file'),
        group: fill(required('log_group_name')),
        stream: fill(required('log_stream_name')),
        eventStart: eventStartOf(
          streams.get(section, 'multi_line_start_pattern'),
          streams.get(section, 'datetime_format'),
        ),
      };
    });
  const region = iniOf([`${folder}/awscli.conf`]).get('default', 'region') ?? DEFAULT_REGION;
  return { title: 'awslogs', ownLog: '/var/log/awslogs.log', region, files };
}

function iniOf(paths: string[]): Ini {
  const ini = new Ini(() => {}, { allowsRepeats: true });
  for (const path of paths.filter(existsSync)) ini.add(readText(path), path);
  return ini;
}

async function placeholders(): Promise<{ region: string; fill: (name: string) => string }> {
  const identity = await identityDocument();
  const values = new Map([
    ['instance_id', identity.instanceId],
    ['instance_type', identity.instanceType],
    ['image_id', identity.imageId],
    ['ip_address', identity.privateIp],
    ['aws_region', identity.region],
    ['account_id', identity.accountId],
    ['hostname', await privateHostname()],
    ['local_hostname', hostname()],
    ['date', new Date().toISOString().slice(0, 10)],
  ]);
  const fill = (name: string): string =>
    name.replace(/\{(\w+)\}/g, (written, key: string) => values.get(key) ?? written);
  return { region: identity.region, fill };
}

/** A pattern may stand for the format of the timestamps, whose directives are words, zones or numbers. */
export function eventStartOf(pattern: string | undefined, format: string | undefined): string | undefined {
  if (!/^\{(timestamp|datetime)_format\}$/.test(pattern ?? '')) return pattern;
  return format?.replace(/%-?(.)|[^\w\s]/g, (written, directive?: string) => {
    if (!directive) return `\\${written}`;
    return /[aAbBpZ]/.test(directive) ? '[A-Za-z]+' : directive === 'z' ? '(Z|[-+][\\d:]+)' : ' ?\\d+';
  });
}
