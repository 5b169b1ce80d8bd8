"""cloud-init's EC2 data source, for a machine without the firmware that tells it it is on AWS.

Only on AWS does it ask for an IMDSv2 token, without which an instance that requires one gets no user data.
"""

from http.client import HTTPConnection, HTTPException
from types import SimpleNamespace
from urllib.parse import urlsplit

from cloudinit import sources, url_helper, util
from cloudinit.sources import DataSourceEc2 as ec2


class DataSourceEc2(ec2.DataSourceEc2):
    def _get_cloud_name(self):
        return ec2.CloudNames.AWS

    def crawl_metadata(self):
        """Reads the fifty entries over one connection, and leaves to cloud-init any read that fails, with its retries."""
        connection = HTTPConnection("169.254.169.254", timeout=5)
        usual_read = url_helper.read_file_or_url

        def read(url, **options):
            try:
                connection.request("GET", urlsplit(url).path, headers=self._get_headers(url))
                response = connection.getresponse()
                contents = response.read()
                if response.status == 200:
                    return SimpleNamespace(contents=contents)
            except (OSError, HTTPException):
                connection.close()
            return usual_read(url, **options)

        # Before version 23, it would look up made-up names to learn whether the resolver lies. The router's does not.
        util._DNS_REDIRECT_IP = set()
        url_helper.read_file_or_url = read
        try:
            return super().crawl_metadata()
        finally:
            url_helper.read_file_or_url = usual_read
            connection.close()


def get_datasource_list(depends):
    return sources.list_from_depends(depends, [(DataSourceEc2, (sources.DEP_FILESYSTEM, sources.DEP_NETWORK))])
