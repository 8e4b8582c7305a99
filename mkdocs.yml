site_name: lexevo
use_directory_urls: false
theme:
  name: readthedocs
  highlightjs: false  # It would be fetched from the network.
exclude_docs: building/
hooks: [docs/building/hooks.py]
validation:
  omitted_files: warn
  anchors: warn
extra_css: [style.css]
markdown_extensions:
  - pymdownx.highlight: { noclasses: true }
  - pymdownx.superfences
  - toc: { permalink: true }
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            extensions: [docs/building/fence_examples.py]
nav:
  - Quickstart: index.md
  - tutorial.md
  - Simulating:
      - model.md
      - theory.md
      - populations.md
      - networks.md
      - languages.md
      - experiments.md
      - analysis.md
      - dashboard.md
      - extending.md
  - Real data:
      - segments.md
      - compounds.md
      - fitting.md
      - induction.md
      - discovering.md
  - Findings:
      - replication.md
      - studies.md
      - survey.md
  - Reference:
      - settings.md
      - results.md
      - commands.md
      - api.md
      - speed.md
      - sources.md
      - contributing.md
