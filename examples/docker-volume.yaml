Description: A page served by a Docker container from a data volume, on an instance with swap. It survives a reboot.

Parameters:
  Image:
    Type: AWS::SSM::Parameter::Value<AWS::EC2::Image::Id>
    Default: /aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64

Resources:
  Firewall:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: HTTP from anywhere
      SecurityGroupIngress:
        - { IpProtocol: tcp, FromPort: 80, ToPort: 80, CidrIp: 0.0.0.0/0 }

  Data:
    Type: AWS::EC2::Volume
    DeletionPolicy: Snapshot
    UpdateReplacePolicy: Snapshot
    Properties:
      AvailabilityZone: !Select [0, !GetAZs ""]
      Size: 10
      VolumeType: gp3

  Server:
    Type: AWS::EC2::Instance
    CreationPolicy:
      ResourceSignal: { Timeout: PT10M }
    Properties:
      ImageId: !Ref Image
      InstanceType: t3.small
      AvailabilityZone: !Select [0, !GetAZs ""]
      SecurityGroupIds: [!GetAtt Firewall.GroupId]
      Volumes: [{ Device: /dev/sdf, VolumeId: !Ref Data }]
      UserData:
        Fn::Base64: !Sub |
          #!/bin/bash
          set -euo pipefail
          trap '/opt/aws/bin/cfn-signal -e $? --stack ${AWS::StackName} --resource Server --region ${AWS::Region}' EXIT

          until [ -e /dev/sdf ]; do sleep 1; done
          blkid /dev/sdf || mkfs -t xfs /dev/sdf
          mkdir /data
          echo '/dev/sdf /data xfs defaults 0 2' >> /etc/fstab
          mount /data
          mkdir -p /data/site
          echo '<h1>Served from a volume by a container</h1>' > /data/site/index.html

          dd if=/dev/zero of=/swapfile bs=1M count=128
          chmod 600 /swapfile
          mkswap /swapfile
          echo '/swapfile none swap defaults 0 0' >> /etc/fstab
          swapon -a
          echo 'vm.swappiness = 10' > /etc/sysctl.d/90-swap.conf
          sysctl -p /etc/sysctl.d/90-swap.conf

          yum install -y docker
          systemctl enable --now docker
          docker run --detach --name site --init --restart always --publish 80:80 --volume /data/site:/site:ro \
            public.ecr.aws/docker/library/busybox:stable httpd -f -h /site

Outputs:
  WebsiteURL:
    Value: !Sub http://${Server.PublicDnsName}/
