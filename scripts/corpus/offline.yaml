# What the public templates that need no internet should show. README.md has the format and the sources.

# A page from one instance

aws-cloudformation__aws-cloudformation-templates/EC2/InstanceWithCfnInit.yaml:
  commands: [{ run: curl -fsS localhost, contains: &launched successfully launched }]
shalupov__idea-cloudformation/classic/VPC_Single_Instance_In_Subnet.template: &sample
  http: [{ output: URL, contains: *launched }]
shalupov__idea-cloudformation/classic/CloudWatch_Logs.template: *sample
shalupov__idea-cloudformation/classic/UpdateTutorialPart1.template:
  http: [{ output: WebsiteURL, contains: &php sample PHP application }]
  updates:
    - template: shalupov__idea-cloudformation/classic/UpdateTutorialPart2.template
      http: &updated [{ output: WebsiteURL, contains: [*php, Updated version] }]
shalupov__idea-cloudformation/classic/UpdateTutorialPart2.template: { http: *updated }
shalupov__idea-cloudformation/classic/UpdateTutorialPart3.template: { http: *updated }
shalupov__idea-cloudformation/classic/UpdateTutorialPart4.template: { http: *updated }
shalupov__idea-cloudformation/classic/vpc_single_instance_in_subnet-5977.template: &php-page
  http: [{ output: URL, contains: *php }]
aws-cloudformation__aws-cloudformation-templates/history/vpc_template.json: *php-page
aws-samples__cfn101-workshop/code/solutions/helper-scripts.yaml: &instance-id
  http: [{ output: WebsiteURL, matches: 'EC2 Instance ID:\s*i-[0-9a-f]{17}' }]
aws-samples__cfn101-workshop/code/solutions/user-data.yaml: *instance-id
aws-samples__cfn101-workshop/code/solutions/nested-stacks/main.yaml: *instance-id
aws-samples__cfn101-workshop/code/solutions/nested-stacks/ec2.yaml: *instance-id
aws-samples__cfn101-workshop/code/solutions/cross-stacks/ec2.yaml: *instance-id
acantril__aws-sa-associate-saac02/CFNINIT_CFNHUP_CFNSIGNAL/1_userdata.yaml:
  commands: &cats [{ run: curl -fsS localhost, contains: Cats are the best }]
acantril__aws-sa-associate-saac02/CFNINIT_CFNHUP_CFNSIGNAL/2_userdata_with_signal.yaml: { commands: *cats }
acantril__aws-sa-associate-saac02/CFNINIT_CFNHUP_CFNSIGNAL/3_cfninit_with_signal.yaml: { commands: *cats }
acantril__aws-sa-associate-saac02/CFNINIT_CFNHUP_CFNSIGNAL/4_cfninit_with_signal_and_cfnhup.yaml:
  commands: *cats
  updates:
    - parameters: { Message: Changed by an update }
      commands: [{ run: curl -fsS localhost, contains: Changed by an update }]
shalupov__idea-cloudformation/classic/LAMP_Single_Instance.template:
  http: [{ output: WebsiteURL, matches: &connected [PHP Sample, 'Connected to .* successfully'] }]

# Load balancers

shalupov__idea-cloudformation/classic/VPC_AutoScaling_With_Public_IPs.template:
  http: [{ output: WebSite, contains: *launched }]
shalupov__idea-cloudformation/classic/VPC_AutoScaling_and_ElasticLoadBalancer.template: *sample
aws-cloudformation__aws-cloudformation-templates/AutoScaling/AutoScalingScheduledAction.yaml: *sample
aws-cloudformation__aws-cloudformation-templates/AutoScaling/AutoScalingRollingUpdates.yaml: *sample
aws-cloudformation__aws-cloudformation-templates/AutoScaling/AutoScalingMultiAZWithNotifications.yaml: *sample
shalupov__idea-cloudformation/classic/UpdateTutorialPart5.template:
  http: [{ output: WebsiteURL, contains: load balanced stack }]
aws-samples__cfn101-workshop/code/solutions/architecting-templates/application-blue-green.template: &hello
  http: [{ output: AppUrl, contains: Hello world! }]
aws-samples__cfn101-workshop/code/workspace/architecting-templates/application.template: *hello

# Several tiers

shalupov__idea-cloudformation/classic/multi-tier-web-app-in-vpc.template:
  http:
    - { output: WebSite, contains: multi-tier }
    - { output: WebSite, path: /backend, contains: backend fleet }

# A signal or a file

aws-cloudformation__aws-cloudformation-templates/Solutions/CloudFormationEndpointSignals/cfn-endpoint-creationpolicy-no-igw.yaml: &datefile
  commands: [{ instance: PrivateInstance, run: test -s /tmp/datefile }]
aws-cloudformation__aws-cloudformation-templates/Solutions/CloudFormationEndpointSignals/cfn-endpoint-creationpolicy.yaml: *datefile
aws-cloudformation__aws-cloudformation-templates/Solutions/CloudFormationEndpointSignals/cfn-endpoint-waitcondition-no-igw.yaml: *datefile
aws-cloudformation__aws-cloudformation-templates/Solutions/CloudFormationEndpointSignals/cfn-endpoint-waitcondition.yaml: *datefile
aws-samples__cfn101-workshop/code/solutions/drift-detection/drift-detection-challenge.yaml:
  commands: [{ run: cat /var/log/cloud-init-output.log, contains: Hello Universe }]
aws-cloudformation__aws-cloudformation-templates/history/FindInMap_Inside_Sub.yaml:
  commands: [{ run: cat /etc/ssh/banner_text, contains: This box is development }]
aws-cloudformation__cfn-lint/test/fixtures/templates/quickstart/nat-instance.json:
  commands: [{ run: test -s /etc/sysctl.d/nat.conf }]

# Balancers that AWS closes too. Their instances must still serve the page.

shalupov__idea-cloudformation/classic/AutoScalingKeepAtNSample.template: &closed
  onAws: &default-group The balancer names no security group, and the default one admits only its own members.
  http: [{ output: URL, closed: true }]
  commands: [{ instance: WebServerGroup, run: curl -fsS localhost, contains: *launched }]
shalupov__idea-cloudformation/classic/AutoScalingMultiAZWithNotifications.template: *closed
shalupov__idea-cloudformation/classic/AutoScalingRollingUpdates.template: *closed
shalupov__idea-cloudformation/classic/AutoScalingScheduledAction.template: *closed
shalupov__idea-cloudformation/classic/ELBWithLockedDownAutoScaledInstances.template: *closed
shalupov__idea-cloudformation/classic/ELBStickinessSample.template:
  onAws: *default-group
  http: [{ output: URL, closed: true }]
  commands: [{ instance: EC2Instance1, run: curl -fsS localhost, contains: *launched }]
shalupov__idea-cloudformation/classic/LAMP_Multi_AZ.template:
  onAws: *default-group
  http: [{ output: WebsiteURL, closed: true }]
  commands: [{ instance: WebServerGroup, run: curl -fsS localhost, matches: *connected }]

# Bootstraps that fail on AWS too

aws-cloudformation__aws-cloudformation-templates/ElasticLoadBalancing/ELBStickinessSample.yaml: &one-line
  onAws: cfn-hup.conf is joined into one line, so cfn-hup finds no stack in it and does not start.
  failure: { cause: service-failed, message: [cfn-hup, must contain stack option] }
aws-cloudformation__aws-cloudformation-templates/ElasticLoadBalancing/ELBWithLockedDownAutoScaledInstances.yaml: *one-line
aws-cloudformation__aws-cloudformation-templates/ElasticLoadBalancing/ELB_Access_Logs_And_Connection_Draining.yaml: *one-line
aws-cloudformation__aws-cloudformation-templates/ElasticLoadBalancing/ELBGuidedAutoScalingRollingUpgrade.yaml: *one-line
