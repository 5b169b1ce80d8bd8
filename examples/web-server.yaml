Description: Apache on one instance, installed by cfn-init and kept up to date by cfn-hup.

Parameters:
  Greeting:
    Type: String
    Default: Hello from Stackyard
    Description: The page's heading. Change it and deploy again, and cfn-hup rewrites the page in place.
  Image:
    Type: AWS::SSM::Parameter::Value<AWS::EC2::Image::Id>
    Default: /aws/service/ami-amazon-linux-latest/amzn2-ami-hvm-x86_64-gp2
  KeyName:
    Type: AWS::EC2::KeyPair::KeyName

Resources:
  Firewall:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: HTTP and SSH from anywhere
      SecurityGroupIngress:
        - { IpProtocol: tcp, FromPort: 80, ToPort: 80, CidrIp: 0.0.0.0/0 }
        - { IpProtocol: tcp, FromPort: 22, ToPort: 22, CidrIp: 0.0.0.0/0 }

  Server:
    Type: AWS::EC2::Instance
    CreationPolicy:
      ResourceSignal: { Timeout: PT10M }
    Metadata:
      AWS::CloudFormation::Init:
        configSets:
          default: [site, updates]
        site:
          packages:
            yum:
              httpd: []
          files:
            /var/www/html/index.html:
              mode: "000644"
              content: |
                <!doctype html>
                <meta charset="utf-8">
                <title>{{greeting}}</title>
                <h1>{{greeting}}</h1>
                <p>Served by Apache from the stack {{stack}}.</p>
              context:
                greeting: !Ref Greeting
                stack: !Ref AWS::StackName
          services:
            systemd:
              httpd: { enabled: true, ensureRunning: true }
        updates:
          files:
            /etc/cfn/cfn-hup.conf:
              mode: "000400"
              content: !Sub |
                [main]
                stack=${AWS::StackId}
                region=${AWS::Region}
            /etc/cfn/hooks.d/site.conf:
              mode: "000400"
              content: !Sub |
                [site]
                triggers=post.update
                path=Resources.Server.Metadata.AWS::CloudFormation::Init
                action=/opt/aws/bin/cfn-init --stack ${AWS::StackName} --resource Server --region ${AWS::Region}
          services:
            systemd:
              cfn-hup: { enabled: true, ensureRunning: true }
    Properties:
      ImageId: !Ref Image
      InstanceType: t3.micro
      KeyName: !Ref KeyName
      SecurityGroupIds: [!GetAtt Firewall.GroupId]
      UserData:
        Fn::Base64: !Sub |
          #!/bin/bash
          /opt/aws/bin/cfn-init -v --stack ${AWS::StackName} --resource Server --region ${AWS::Region}
          /opt/aws/bin/cfn-signal -e $? --stack ${AWS::StackName} --resource Server --region ${AWS::Region}

Outputs:
  WebsiteURL:
    Value: !Sub http://${Server.PublicDnsName}/
  Address:
    Value: !GetAtt Server.PublicIp
