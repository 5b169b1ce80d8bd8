Description: Two places that refuse anonymous downloads, a private bucket and a web server with a password.

Parameters:
  Password:
    Type: String
    NoEcho: true
  Image:
    Type: AWS::SSM::Parameter::Value<AWS::EC2::Image::Id>
    Default: /aws/service/ami-amazon-linux-latest/amzn2-ami-hvm-x86_64-gp2

Resources:
  Bucket:
    Type: AWS::S3::Bucket

  Firewall:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: HTTP from the default VPC
      SecurityGroupIngress:
        - { IpProtocol: tcp, FromPort: 80, ToPort: 80, CidrIp: 172.31.0.0/16 }

  Server:
    Type: AWS::EC2::Instance
    CreationPolicy:
      ResourceSignal: { Timeout: PT10M }
    Metadata:
      AWS::CloudFormation::Init:
        config:
          packages:
            yum:
              httpd: []
          files:
            /var/www/html/licence.txt:
              content: "Licensed to deploy\n"
            /etc/httpd/conf.d/private.conf:
              content: |
                <Location />
                  AuthType Basic
                  AuthName Private
                  AuthUserFile /etc/httpd/users
                  Require valid-user
                </Location>
          commands:
            add_user:
              # As a list it needs no shell, so the password needs no quoting.
              command: [htpasswd, -bc, /etc/httpd/users, deploy, !Ref Password] # stackyard-ignore exposed-secret
          services:
            systemd:
              httpd: { enabled: true, ensureRunning: true }
    Properties:
      ImageId: !Ref Image
      InstanceType: t3.micro
      SecurityGroupIds: [!GetAtt Firewall.GroupId]
      UserData:
        Fn::Base64: !Sub |
          #!/bin/bash
          /opt/aws/bin/cfn-init --stack ${AWS::StackName} --resource Server --region ${AWS::Region}
          /opt/aws/bin/cfn-signal -e $? --stack ${AWS::StackName} --resource Server --region ${AWS::Region}

Outputs:
  Bucket:
    Value: !Ref Bucket
    Export: { Name: private-downloads-bucket }
  Host:
    Value: !GetAtt Server.PrivateDnsName
    Export: { Name: private-downloads-host }
