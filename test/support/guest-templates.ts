export const STAND_IN = '{{resolve:ssm:/aws/service/ami-amazon-linux-latest/amzn2-ami-hvm-x86_64-gp2}}';
export const DEBIAN = '{{resolve:ssm:/aws/service/debian/release/12/latest/amd64}}';

/** Gives Debian the helper scripts, without the time that installing pip takes. */
export const GET_HELPERS = '/opt/stackyard/bin/install-helpers /usr/local/bin >/dev/null';

/** The arguments that name the instance `Box` to a helper, for a script that goes through `Fn::Sub`. */
export const BOX = '--stack ${AWS::StackName} --resource Box --region ${AWS::Region}';

/** A template with one instance, `Box`, whose security group opens `ports`. `more` is merged into the resource. */
export function oneInstance(userData, { image = STAND_IN, ports = [], ...more } = {}) {
  const open = (port) => ({ IpProtocol: 'tcp', FromPort: port, ToPort: port, CidrIp: '0.0.0.0/0' });
  return {
    Resources: {
      Firewall: {
        Type: 'AWS::EC2::SecurityGroup',
        Properties: { GroupDescription: 'Test', SecurityGroupIngress: ports.map(open) },
      },
      Box: {
        Type: 'AWS::EC2::Instance',
        Properties: {
          ImageId: image,
          SecurityGroups: [{ Ref: 'Firewall' }],
          UserData: { 'Fn::Base64': { 'Fn::Sub': userData } },
        },
        ...more,
      },
    },
    Outputs: { URL: { Value: { 'Fn::Sub': 'http://${Box.PublicDnsName}/' } } },
  };
}

export const AWAITS_SIGNAL = { CreationPolicy: { ResourceSignal: { Timeout: 'PT10M' } } };

/** User data that serves `text` on these ports, and ends once they answer. */
export function serving(text, ...ports) {
  const start = (port) =>
    `systemd-run python3 -m http.server -d /srv ${port}\nuntil curl -s localhost:${port}; do sleep 0.1; done\n`;
  return `#!/bin/bash -e\necho ${text} > /srv/index.html\n${ports.map(start).join('')}`;
}
