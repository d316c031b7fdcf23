site_name: cltrans
theme:
  name: readthedocs
  highlightjs: false # it would be fetched from elsewhere
use_directory_urls: false # so that the pages open from disk
strict: true
validation:
  anchors: warn
  omitted_files: warn
  unrecognized_links: warn
nav:
  - Overview: index.md
  - tutorial.md
  - Passes: [reorder.md, promote.md, privatize.md, widen.md, pool.md, pad.md, group.md, unroll.md, constants.md]
  - Using it: [pyopencl.md, build-scripts.md, tuning.md, devices.md]
  - Reference: [python.md, commands.md, formats.md, source.md, benchmarks.md]
  - Extending it: [writing-a-pass.md, toolkit.md, plans.md, architecture.md, testing.md]
