Gem::Specification.new do |gem|
  gem.name = 'banner'
  gem.version = '1.0.0'
  gem.summary = 'Prints its arguments between stars'
  gem.authors = ['Stackyard']
  gem.executables = ['banner']
end
