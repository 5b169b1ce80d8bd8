// Parts of templates whose instances Systems Manager manages.

export const CORE = 'arn:aws:iam::aws:policy/AmazonSSMManagedInstanceCore';

export const role = (managed = [CORE], actions = ['sts:GetCallerIdentity']) => `Role:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Statement: [{Effect: Allow, Principal: {Service: ec2.amazonaws.com}, Action: 'sts:AssumeRole'}]
      ManagedPolicyArns: ${JSON.stringify(managed)}
      Policies:
        - PolicyName: more
          PolicyDocument: {Statement: [{Effect: Allow, Action: ${JSON.stringify(actions)}, Resource: '*'}]}
  Profile: {Type: AWS::IAM::InstanceProfile, Properties: {Roles: [!Ref Role]}}`;

export const IMAGES = {
  amazon: '/aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64',
  minimal: '/aws/service/ami-amazon-linux-latest/al2023-ami-minimal-kernel-default-x86_64',
  debian: '/aws/service/debian/release/12/latest/amd64',
  ubuntu: '/aws/service/canonical/ubuntu/server/18.04/stable/current/amd64/hvm/ebs-gp2/ami-id',
};

export const server = (image = IMAGES.amazon, more = 'IamInstanceProfile: !Ref Profile') => `Server:
    Type: AWS::EC2::Instance
    Properties:
      ImageId: '{{resolve:ssm:${image}}}'
      InstanceType: t3.small
      Tags: [{Key: Tier, Value: web}]
      ${more}`;

export const BY_ID = '[{Key: InstanceIds, Values: [!Ref Server]}]';

export const association = ({
  name = 'AWS-RunShellScript',
  parameters = '{commands: [date]}',
  targets = BY_ID,
  more = '',
} = {}) => `Setup:
    Type: AWS::SSM::Association
    DependsOn: Server
    Properties:
      Name: ${name}
      Targets: ${targets}
      Parameters: ${parameters}
      ${more}`;

export const template = (...resources) =>
  `Resources:\n  ${resources.join('\n  ')}\nOutputs: {Id: {Value: !Ref Server}}\n`;

/** The line, counted from 1, that has this text. */
export const lineOf = (text, part) => text.split('\n').findIndex((line) => line.includes(part)) + 1;
