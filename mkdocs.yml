site_name: lexevo
use_directory_urls: false
theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]
markdown_extensions: [tables, pymdownx.highlight, pymdownx.superfences, { toc: { permalink: true } }]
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
nav:
  - Quickstart: index.md
  - tutorial.md
  - Simulating:
      - model.md
      - networks.md
      - languages.md
      - experiments.md
      - analysis.md
      - dashboard.md
      - extending.md
  - Real data:
      - compounds.md
      - fitting.md
  - Findings:
      - replication.md
      - studies.md
      - study-english.md
  - Reference:
      - settings.md
      - results.md
      - api.md
      - speed.md
      - contributing.md
