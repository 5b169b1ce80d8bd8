file { '/etc/banner':
  source => 'puppet:///modules/welcome/banner',
}

file { '/etc/enrolled-as':
  content => "${trusted['certname']}\n",
}
