Description: Two groups that share one bootstrap. A wait condition collects the signals of both.

Parameters:
  Image:
    Type: AWS::SSM::Parameter::Value<AWS::EC2::Image::Id>
    Default: /aws/service/debian/release/12/latest/amd64

Resources:
  Handle:
    Type: AWS::CloudFormation::WaitConditionHandle

  Bootstrap:
    Type: AWS::EC2::LaunchTemplate
    Metadata:
      AWS::CloudFormation::Init:
        config:
          files:
            # The repository is a folder, so that the example needs no server of yours.
            /etc/apt/sources.list.d/site.list:
              content: |
                deb [trusted=yes] file:/srv/repository ./
            /srv/repository/site/DEBIAN/control:
              content: |
                Package: site
                Version: 1.0
                Architecture: all
                Maintainer: root
                Description: What every server of this stack needs
            /srv/repository/site/etc/site-release:
              content: !Sub |
                ${AWS::StackName} 1.0
          # Commands run in the order of their names.
          commands:
            1_publish:
              cwd: /srv/repository
              command: |
                dpkg-deb --build site site.deb && {
                  dpkg-deb --field site.deb
                  echo "Filename: ./site.deb"
                  echo "Size: $(stat -c %s site.deb)"
                  echo "SHA256: $(sha256sum site.deb | cut -d ' ' -f 1)"
                } > Packages
            2_update:
              command: apt-get update -o Dir::Etc::SourceList=sources.list.d/site.list -o Dir::Etc::SourceParts=- --no-list-cleanup
            3_install:
              command: apt-get install -y site
    Properties:
      LaunchTemplateData:
        ImageId: !Ref Image
        InstanceType: t3.micro
        UserData:
          Fn::Base64: !Sub |
            #!/bin/bash
            # Debian's image has no helper scripts. pip puts them in /usr/local/bin.
            apt-get update && apt-get install -y --no-install-recommends python3-pip
            pip3 install --break-system-packages https://s3.amazonaws.com/cloudformation-examples/aws-cfn-bootstrap-py3-latest.tar.gz
            cfn-init --stack ${AWS::StackName} --resource Bootstrap --region ${AWS::Region}
            cfn-signal -e $? --data "$(hostname)" '${Handle}'

  Web:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties:
      LaunchTemplate: { LaunchTemplateId: !Ref Bootstrap, Version: !GetAtt Bootstrap.LatestVersionNumber }
      AvailabilityZones: !GetAZs ""
      MinSize: 1
      MaxSize: 1
      Tags:
        - { Key: Role, Value: web, PropagateAtLaunch: true }

  Worker:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties:
      LaunchTemplate: { LaunchTemplateId: !Ref Bootstrap, Version: !GetAtt Bootstrap.LatestVersionNumber }
      AvailabilityZones: !GetAZs ""
      MinSize: 1
      MaxSize: 1
      Tags:
        - { Key: Role, Value: worker, PropagateAtLaunch: true }

  BothReady:
    Type: AWS::CloudFormation::WaitCondition
    DependsOn: [Web, Worker]
    Properties:
      Handle: !Ref Handle
      Count: 2
      Timeout: 600

Outputs:
  Servers:
    Description: The first two instances' host names, by instance id.
    Value: !GetAtt BothReady.Data
