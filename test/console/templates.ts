export const SECRET = 'hunter2-opensesame';
export const MARKUP = '<img src=x onerror=alert(1)>';

/** An instance whose second command is the `Command` parameter, behind a page on port 8080. */
export const SITE = `Description: "${MARKUP}"
Parameters:
  Password: { Type: String, NoEcho: true }
  Command: { Type: String, Default: "true" }
  Size: { Type: String, Default: t3.micro, AllowedValues: [t3.micro, t3.small] }
Resources:
  Logs:
    Type: AWS::ECS::Cluster
  Firewall:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: Test
      SecurityGroupIngress: [{ IpProtocol: tcp, FromPort: 8080, ToPort: 8080, CidrIp: 0.0.0.0/0 }]
  Box:
    Type: AWS::EC2::Instance
    CreationPolicy: { ResourceSignal: { Timeout: PT10M } }
    Metadata:
      AWS::CloudFormation::Init:
        config:
          commands:
            1_greet:
              command: !Sub echo '${MARKUP} with \${Password}'
            2_chosen:
              command: !Ref Command
    Properties:
      ImageId: "{{resolve:ssm:/aws/service/ami-amazon-linux-latest/amzn2-ami-hvm-x86_64-gp2}}"
      InstanceType: !Ref Size
      SecurityGroups: [!Ref Firewall]
      UserData:
        Fn::Base64: !Sub |
          #!/bin/bash
          echo '${MARKUP} booting with \${Password}'
          echo '<h1>A guest</h1>' > /srv/index.html
          systemd-run python3 -m http.server -d /srv 8080
          until curl -s localhost:8080; do sleep 0.1; done
          cfn-init --stack \${AWS::StackName} --resource Box --region \${AWS::Region}
          cfn-signal -e $? --stack \${AWS::StackName} --resource Box --region \${AWS::Region}
Outputs:
  Site: { Value: !Sub "http://\${Box.PublicDnsName}:8080/" }
  Login: { Value: !Sub "admin:\${Password}" }
  Script: { Value: "javascript:alert(1)" }
`;

/** A chain of five, and the rest hanging from it. */
export function manyResources(count) {
  const resource = (index) => ({
    Type: 'AWS::CloudFormation::WaitConditionHandle',
    DependsOn: index === 0 ? [] : `Handle${index < 5 ? index - 1 : index % 5}`,
  });
  return {
    Resources: Object.fromEntries(Array.from({ length: count }, (_, index) => [`Handle${index}`, resource(index)])),
  };
}
