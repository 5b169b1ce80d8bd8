Description: WordPress with its database on one instance. The benchmark runs the same steps in a bare container.

Resources:
  Blog:
    Type: AWS::EC2::Instance
    CreationPolicy:
      ResourceSignal: { Timeout: PT10M }
    Metadata:
      AWS::CloudFormation::Init:
        configSets:
          default: [software, site]
        software:
          packages:
            yum:
              httpd: []
              php: []
              php-mysql: []
              mariadb: []
              mariadb-server: []
              mariadb-devel: []
              mariadb-libs: []
          sources:
            /var/www/html: https://downloads.example.com/wordpress.tar.gz
          files:
            /etc/cfn/cfn-hup.conf:
              content: !Sub "[main]\nstack=${AWS::StackId}\nregion=${AWS::Region}\n"
            /etc/cfn/hooks.d/blog.conf:
              content: "[blog]\ntriggers=post.update\npath=Resources.Blog.Metadata\naction=true\n"
          services:
            sysvinit:
              cfn-hup: { enabled: true, ensureRunning: true }
              httpd: { enabled: true, ensureRunning: true }
              mariadb: { enabled: true, ensureRunning: true }
        site:
          commands:
            1_database:
              command: mysql -e "CREATE DATABASE blog; GRANT ALL ON blog.* TO blog@localhost IDENTIFIED BY 'blog'"
            2_configuration:
              cwd: /var/www/html/wordpress
              command: sed -E 's/(database_name|username|password)_here/blog/' wp-config-sample.php > wp-config.php
            3_installer:
              command: curl -fsL localhost/wordpress | grep Installation
    Properties:
      ImageId: "{{resolve:ssm:/aws/service/ami-amazon-linux-latest/amzn2-ami-hvm-x86_64-gp2}}"
      UserData:
        Fn::Base64: !Sub |
          #!/bin/bash
          /opt/aws/bin/cfn-init --stack ${AWS::StackName} --resource Blog --region ${AWS::Region}
          /opt/aws/bin/cfn-signal -e $? --stack ${AWS::StackName} --resource Blog --region ${AWS::Region}
