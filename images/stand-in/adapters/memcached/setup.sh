# shellcheck shell=bash
add_user memcached /run/memcached
add_files
add_service memcached
