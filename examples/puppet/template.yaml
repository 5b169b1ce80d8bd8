Description: A Puppet server whose two configs work in one order only, and an agent that enrols with it.

Parameters:
  ConfigSet:
    Type: String
    Default: ascending
    AllowedValues: [ascending, descending]
  Downloads:
    Type: String
    Default: https://downloads.example.com
    Description: Where the folder that make-downloads.sh fills is served.
  Image:
    Type: AWS::SSM::Parameter::Value<AWS::EC2::Image::Id>
    Default: /aws/service/ami-amazon-linux-latest/amzn-ami-hvm-x86_64-gp2

Resources:
  # cfn-init signs with this user's keys, as templates did before instances had roles.
  Reader:
    Type: AWS::IAM::User
    Properties:
      Policies:
        - PolicyName: read-metadata
          PolicyDocument:
            Version: '2012-10-17'
            Statement:
              - { Effect: Allow, Action: cloudformation:DescribeStackResource, Resource: !Ref AWS::StackId }
  Keys:
    Type: AWS::IAM::AccessKey
    Properties:
      UserName: !Ref Reader

  AgentGroup:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: Puppet agents
  ServerGroup:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: Puppet, from agents only
      SecurityGroupIngress:
        - { IpProtocol: tcp, FromPort: 8140, ToPort: 8140, SourceSecurityGroupId: !GetAtt AgentGroup.GroupId }

  Server:
    Type: AWS::EC2::Instance
    CreationPolicy:
      ResourceSignal: { Timeout: PT20M }
    Metadata:
      AWS::CloudFormation::Init:
        configSets:
          ascending: [install, publish]
          descending: [publish, install]
        # Within a config the order is fixed, however it is written: packages, files, commands, services.
        install:
          services:
            sysvinit:
              puppetmaster: { enabled: true, ensureRunning: true }
          files:
            /etc/puppet/autosign.conf:
              content: "*.internal\n"
              mode: '100644'
              owner: root
              group: wheel
            /etc/puppet/manifests/site.pp:
              source: !Sub ${Downloads}/site.pp
              mode: '100644'
              owner: root
              group: wheel
          # yum always runs before rubygems, so it can supply `gem`.
          packages:
            rubygems:
              banner: []
            yum:
              puppet-server: []
              rubygems: []
        # Commands run in the order of their names. The first needs nothing; the others need `install`.
        publish:
          commands:
            1_make_module:
              command: mkdir -p /etc/puppet/modules/welcome/files
            2_write_banner:
              command: /usr/local/bin/banner Managed by Puppet > /etc/puppet/modules/welcome/files/banner
            3_check_manifest:
              command: puppet parser validate /etc/puppet/manifests/site.pp
    Properties:
      ImageId: !Ref Image
      InstanceType: t3.medium
      SecurityGroupIds: [!GetAtt ServerGroup.GroupId]
      UserData:
        Fn::Base64: !Sub |
          #!/bin/bash
          echo ':sources: [${Downloads}/]' > /etc/gemrc
          /opt/aws/bin/cfn-init -v --stack ${AWS::StackName} --resource Server --region ${AWS::Region} \
            --configsets ${ConfigSet} --access-key ${Keys} --secret-key '${Keys.SecretAccessKey}'
          /opt/aws/bin/cfn-signal -e $? --stack ${AWS::StackName} --resource Server --region ${AWS::Region}

  # It reads an attribute of Server, so it starts once Server has signalled.
  Agent:
    Type: AWS::EC2::Instance
    CreationPolicy:
      ResourceSignal: { Timeout: PT20M }
    Metadata:
      AWS::CloudFormation::Init:
        config:
          packages:
            yum:
              puppet: []
          commands:
            enrol:
              # `--test` exits 2 when it has changed something and nothing has failed.
              command: !Sub puppet agent --test --server ${Server.PrivateDnsName}; test $? = 2
    Properties:
      ImageId: !Ref Image
      InstanceType: t3.micro
      SecurityGroupIds: [!GetAtt AgentGroup.GroupId]
      UserData:
        Fn::Base64: !Sub |
          #!/bin/bash
          /opt/aws/bin/cfn-init -v --stack ${AWS::StackName} --resource Agent --region ${AWS::Region} \
            --access-key ${Keys} --secret-key '${Keys.SecretAccessKey}'
          /opt/aws/bin/cfn-signal -e $? --stack ${AWS::StackName} --resource Agent --region ${AWS::Region}

Outputs:
  AgentName:
    Description: The name on the agent's certificate.
    Value: !GetAtt Agent.PrivateDnsName
