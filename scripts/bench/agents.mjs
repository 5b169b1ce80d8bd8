// What the SSM and CloudWatch agents add to an idle guest that runs cfn-hup.
import { setTimeout } from 'node:timers/promises';
import { CFN_HUP, oneInstance, POLL_MS, SIGNAL, withRouterUp } from './support/guest-stacks.mjs';
import { createStack } from './support/server.mjs';

const MOST_MIB = 10;
/** For cloud-init to end, and for the agent's first rounds. */
const SETTLING_MS = 15_000;
const collect_list = [{ file_path: '/var/log/app/*.log', log_group_name: 'app' }];
const AGENTS = `yum -y install amazon-ssm-agent amazon-cloudwatch-agent; systemctl start amazon-ssm-agent
echo '${JSON.stringify({ logs: { logs_collected: { files: { collect_list } } } })}' >/etc/cw.json
amazon-cloudwatch-agent-ctl -a fetch-config -s -c file:/etc/cw.json && systemctl is-active amazon-cloudwatch-agent`;
/** The memory that the guest's processes share with no file, in KiB. */
const MEASURE = "cat /proc/[0-9]*/status 2>/dev/null | awk '/^RssAnon/ { sum += $2 } END { print sum }'";

export default function benchAgents() {
  return withRouterUp(async ({ home, port }) => {
    async function mibOf(name, script) {
      await createStack(port, name, oneInstance(`${script}\n${SIGNAL}`), POLL_MS * 5);
      await setTimeout(SETTLING_MS);
      return Number(await home.cli('exec', `${name}/Box`, '--', 'sh', '-c', MEASURE)) / 1024;
    }
    const [alone, both] = await Promise.all([mibOf('alone', CFN_HUP), mibOf('both', `${CFN_HUP}\n${AGENTS}`)]);
    const name = `What both agents add to an idle guest of ${alone.toFixed(0)} MiB, against ${MOST_MIB} MiB`;
    return [{ name, ours: both - alone, baseline: MOST_MIB, unit: 'MiB', target: 1 }];
  });
}
