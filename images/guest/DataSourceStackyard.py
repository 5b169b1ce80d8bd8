"""cloud-init's EC2 data source, for a machine without the firmware that tells it it is on AWS.

Only on AWS does it ask for an IMDSv2 token, without which an instance that requires one gets no user data.
"""

from cloudinit import sources
from cloudinit.sources import DataSourceEc2 as ec2


class DataSourceEc2(ec2.DataSourceEc2):
    def _get_cloud_name(self):
        return ec2.CloudNames.AWS


def get_datasource_list(depends):
    return sources.list_from_depends(depends, [(DataSourceEc2, (sources.DEP_FILESYSTEM, sources.DEP_NETWORK))])
