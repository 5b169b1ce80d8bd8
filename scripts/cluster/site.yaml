Description: A web server that installs no package, since the test cluster has no route out.

Parameters:
  Greeting: { Type: String, Default: Hello }
  Program: { Type: String, Default: python3 }
  Type: { Type: String, Default: t3.micro }
  Image:
    Type: AWS::SSM::Parameter::Value<AWS::EC2::Image::Id>
    Default: /aws/service/ami-amazon-linux-latest/amzn2-ami-hvm-x86_64-gp2

Resources:
  Firewall:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: HTTP from anywhere
      SecurityGroupIngress:
        - { IpProtocol: tcp, FromPort: 80, ToPort: 80, CidrIp: 0.0.0.0/0 }

  Server:
    Type: AWS::EC2::Instance
    CreationPolicy:
      ResourceSignal: { Timeout: PT10M }
    Properties:
      ImageId: !Ref Image
      InstanceType: !Ref Type
      SecurityGroupIds: [!GetAtt Firewall.GroupId]
      UserData:
        Fn::Base64: !Sub |
          #!/bin/bash -e
          trap '/opt/aws/bin/cfn-signal -e $? --stack ${AWS::StackName} --resource Server --region ${AWS::Region}' EXIT
          ${Program} --version
          echo '${Greeting} from ${AWS::Region}' > /srv/index.html
          systemd-run ${Program} -m http.server --directory /srv 80
          until curl -s localhost; do sleep 0.1; done

Outputs:
  URL:
    Value: !Sub http://${Server.PublicIp}/
