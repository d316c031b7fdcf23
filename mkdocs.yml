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
  - Using it: [any-program.md, pyopencl.md, build-scripts.md, tuning.md, devices.md]
  - Passes: [standard.md, reorder.md, pool.md, pad.md, tile.md, promote.md, privatize.md, widen.md, group.md, unroll.md, constants.md, macros.md]
  - Reference: [python.md, commands.md, formats.md, source.md, benchmarks.md]
  - Extending it: [writing-a-pass.md, toolkit.md, toolkit-reference.md, plans.md, architecture.md, testing.md]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options: {show_source: false, show_root_toc_entry: false, heading_level: 2, show_signature_annotations: true}
