site_name: omniflash
site_dir: build/site
strict: true
use_directory_urls: false # so that the site can be read from files, with no server
theme:
  name: readthedocs
  highlightjs: false # it would be fetched from another site
hooks:
  - scripts/docs/hooks.py
exclude_docs: "*.dot"
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [host/python]
          options:
            heading_level: 3
            inherited_members: true
            members_order: source
            show_if_no_docstring: true
            show_root_heading: true
            show_root_full_path: false
            show_signature_annotations: true
            show_source: false
            filters: ["!^_", "!^core$"]
validation:
  links:
    anchors: warn
    unrecognized_links: warn
