import { DEFAULT_REGION } from '../../protocol/regions.ts';
import { connect } from '../connect.ts';

export async function env({ json }: { json?: boolean }): Promise<void> {
  const { server } = await connect();
  const variables = {
    AWS_ENDPOINT_URL: server.endpoint,
    AWS_REGION: DEFAULT_REGION,
    AWS_ACCESS_KEY_ID: server.accessKeyId,
    AWS_SECRET_ACCESS_KEY: server.secretAccessKey,
  };
  const exports = Object.entries(variables).map(([name, value]) => `export ${name}=${shellWord(value)}`);
  console.log(json ? JSON.stringify(variables, null, 2) : exports.join('\n'));
}

function shellWord(value: string): string {
  return /^[\w:/.+-]+$/.test(value) ? value : `'${value.replaceAll("'", "'\\''")}'`;
}
