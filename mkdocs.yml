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
  - pymdownx.highlight: { noclasses: true, pygments_lang_class: true }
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
            show_overloads: false
            extensions: [docs/building/fence_examples.py]
nav:
  - Introduction: index.md
  - Tutorials:
      - tutorial.md
      - tutorial-language.md
      - tutorial-induce.md
      - tutorial-fit.md
  - "Topics: simulating":
      - model.md
      - theory.md
      - networks.md
      - populations.md
      - languages.md
      - phonologies.md
      - experiments.md
      - analysis.md
      - calibrating.md
      - dashboard.md
      - extending.md
  - "Topics: real data":
      - segments.md
      - compounds.md
      - fitting.md
      - induction.md
      - discovering.md
  - Findings:
      - replication.md
      - studies.md
      - phonology-studies.md
      - survey.md
  - Reference:
      - glossary.md
      - settings.md
      - commands.md
      - api.md
      - results.md
      - network-files.md
      - accuracy.md
      - speed.md
      - sources.md
      - contributing.md
