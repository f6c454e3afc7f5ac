site_name: combiner
site_dir: build/site
strict: true
use_directory_urls: false  # so that the pages open without a web server
validation:
  absolute_links: warn
  anchors: warn
  unrecognized_links: warn
not_in_nav: index.md
hooks: [docs/site/pages.py]
theme:
  name: material
  font: false
  features: [navigation.sections, content.code.copy]
markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true}
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: null
            extensions: [docs/site/docstrings.py]
            filters: ["!^_", "!^(of|model)$"]  # internal
            inherited_members: true
            members_order: source
            separate_signature: true
            show_bases: false
            show_if_no_docstring: true
            show_root_heading: true
            show_root_full_path: false
            show_signature_annotations: true
            show_source: false
