site_name: ksil-viz
site_dir: build/site
strict: true
use_directory_urls: false # so that the site can be read straight from disk
validation:
  omitted_files: warn
  anchors: warn
  unrecognized_links: warn
hooks: [scripts/site_hooks.py]

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]
  palette:
    - { media: "(prefers-color-scheme: light)", scheme: default, primary: blue }
    - { media: "(prefers-color-scheme: dark)", scheme: slate, primary: blue }

markdown_extensions: [pymdownx.superfences, { toc: { permalink: true } }]

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            extensions: [scripts/site_docstrings.py]
            # One line of a docstring may speak for several parameters, whose types the signature has.
            docstring_options: { warn_missing_types: false }
            docstring_section_style: list
            merge_init_into_class: true
            show_bases: false
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            separate_signature: true
            filters: ["!^_"]

nav:
  - Start: index.md
  - install.md
  - concepts.md
  - How to:
      - how-to/customers.md
      - how-to/surveys.md
      - how-to/texts.md
      - how-to/single-cell.md
      - how-to/teaching.md
      - notebooks.md
  - Manual: [widgets.md, core.md, saving.md, new-rows.md, methods.md, performance.md]
  - API reference: [reference/ksil_viz.md, reference/ksil_core.md]
  - Project: [CHANGELOG.md, migrating.md, architecture.md]
