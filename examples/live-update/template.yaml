Description: A page behind an Elastic IP. One parameter changes it in place, and another replaces its instance.

Parameters:
  Message:
    Type: String
    Default: First edition
    Description: Only the metadata uses it, so a change leaves the instance running.
  Zone:
    Type: Number
    Default: 0
    AllowedValues: [0, 1]
    Description: An instance cannot move, so a change replaces it.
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
      ResourceSignal: { Timeout: PT5M }
    Metadata:
      AWS::CloudFormation::Init:
        config:
          files:
            /srv/site/index.html:
              content: !Ref Message
            /etc/systemd/system/site.service:
              content: |
                [Service]
                WorkingDirectory=/srv/site
                ExecStart=/usr/bin/python3 -m http.server 80
                ExecStartPost=/bin/sh -c 'until curl -so /dev/null localhost; do sleep 0.1; done'
                [Install]
                WantedBy=multi-user.target
            # On AWS the change takes up to `interval` minutes. Stackyard prompts cfn-hup, and `up` waits for it.
            /etc/cfn/cfn-hup.conf:
              content: !Sub |
                [main]
                stack=${AWS::StackId}
                region=${AWS::Region}
                interval=15
            /etc/cfn/hooks.d/site.conf:
              content: !Sub |
                [site]
                triggers=post.update
                path=Resources.Server.Metadata.AWS::CloudFormation::Init
                action=/opt/aws/bin/cfn-init --stack ${AWS::StackName} --resource Server --region ${AWS::Region}
          services:
            systemd:
              site: { enabled: true, ensureRunning: true }
              cfn-hup: { enabled: true, ensureRunning: true }
    Properties:
      ImageId: !Ref Image
      InstanceType: t3.micro
      AvailabilityZone: !Select [!Ref Zone, !GetAZs '']
      SecurityGroupIds: [!GetAtt Firewall.GroupId]
      UserData:
        Fn::Base64: !Sub |
          #!/bin/bash
          /opt/aws/bin/cfn-init --stack ${AWS::StackName} --resource Server --region ${AWS::Region}
          /opt/aws/bin/cfn-signal -e $? --stack ${AWS::StackName} --resource Server --region ${AWS::Region}

  # It moves to a replacement once that has signalled, and before the old instance is deleted.
  Address:
    Type: AWS::EC2::EIP
    Properties:
      InstanceId: !Ref Server

Outputs:
  WebsiteURL:
    Value: !Sub http://${Address}/
  InstanceId:
    Value: !Ref Server
