import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { installedPath } from '../../../lib/installed-path.ts';
import type { Json } from '../../../lib/json.ts';
import type { Masker } from '../../../store/redactor.ts';
import { fail } from '../../../template/diagnostic.ts';
import { failTransform } from '../../../template/expand/declared-transforms.ts';
import type { MacroCall } from '../../../template/transforms.ts';
import { objectOf } from '../../../template/values.ts';

const LONGEST_RUN_MS = 120_000;
const MOST_OUTPUT_BYTES = 16 * 1024 * 1024;
/** The script's own status for a Python that lacks the translator. */
const NOT_INSTALLED = 3;

/**
 * Runs AWS's translator with this machine's Python. The translator only rewrites data: no code of the template runs,
 * and it is given none of the user's AWS settings.
 */
export async function translateServerless(
  { name, path, fragment, templateParameterValues }: MacroCall,
  { region, accountId }: { region: string; accountId: string },
  mask: Masker,
): Promise<Json> {
  const cannotRun: (why: string, at?: MacroCall['path']) => never = (why, at = path) =>
    fail('unsupported-transform', at, `Stackyard cannot run the transform ${name}.`, why);

  for (const [logicalId, definition] of Object.entries(objectOf(objectOf(fragment).Resources))) {
    const { Type, Properties } = objectOf(definition);
    if (Type !== 'AWS::Serverless::Application' || !('ApplicationId' in objectOf(objectOf(Properties).Location)))
      continue;
    cannotRun('It has no Serverless Application Repository.', ['Resources', logicalId, 'Properties', 'Location']);
  }

  const inherited = Object.entries(process.env).filter(([variable]) => !variable.startsWith('AWS_'));
  const env = {
    ...Object.fromEntries(inherited),
    AWS_DEFAULT_REGION: region,
    AWS_CONFIG_FILE: '/dev/null',
    AWS_SHARED_CREDENTIALS_FILE: '/dev/null',
    AWS_EC2_METADATA_DISABLED: 'true',
  };
  // An empty entry in PYTHONPATH means the working folder, and the server's may hold a stranger's files.
  const options = { env, cwd: installedPath('images/sam'), timeout: LONGEST_RUN_MS, maxBuffer: MOST_OUTPUT_BYTES };
  const running = promisify(execFile)('python3', [installedPath('images/sam/translate.py')], options);
  const parameters = { ...templateParameterValues, 'AWS::AccountId': accountId };
  running.child.stdin?.on('error', () => {}).end(JSON.stringify({ fragment, parameters }));
  const { stdout } = await running.catch(
    ({ code, stderr, message }: { code: unknown; stderr: string; message: string }) =>
      cannotRun(
        code === 'ENOENT' || code === NOT_INSTALLED
          ? "It needs AWS's translator. Run `python3 -m pip install aws-sam-translator`, so that the python3 on the server's PATH has it."
          : `AWS's translator failed: ${mask(stderr.trim().split('\n').at(-1) || message)}`,
      ),
  );

  const result = JSON.parse(stdout) as { fragment: Json } | { summary: string; errors: string[] };
  if ('fragment' in result) return result.fragment;
  const errors = mask(result.errors.join(' '));
  const logicalId = /^Resource with id \[(\w+)\]/.exec(errors)?.[1];
  failTransform(name, logicalId ? ['Resources', logicalId] : path, `${result.summary} ${errors}`, errors);
}
