# `make manual` builds this into site/. docs/hooks.py adds the pages that are not in docs/.
site_name: Quintet
use_directory_urls: false  # so that the site also opens from disk
exclude_docs: |
  /*.py
  __pycache__/
  example/results/

theme:
  name: readthedocs
  highlightjs: false  # it would come from the network; Pygments colours the code instead
  navigation_depth: 2
extra_css: [manual.css, pygments.css]

nav:
  - Overview: index.md
  - Tutorial: tutorial.md
  - How to:
      - Install and run: running.md
      - Run a study: study.md
      - Run on a cluster: clusters.md
      - Choose the learners: learners.md
      - Add your own method: own.md
      - Fit a model: fit.md
      - Turn probabilities into decisions: decisions.md
      - Use a model: model.md
      - Watch a model in use: watching.md
      - Serve a model: serving.md
      - Hand a model over: safety.md
  - Reference:
      - Commands: commands.md
      - Python API: api.md
      - Configuration: configuration.md
      - Data sets: data.md
      - Output files: outputs.md
      - Diversity measures: measures.md
  - Methods and results:
      - How a study works: method.md
      - How fit works: race.md
      - Benchmarks: performance.md
      - The papers' claims: results.md
      - The drift study: drift.md
  - Project:
      - Changelog: changelog.md
      - Contributing: contributing.md

# Under --strict, each of these warnings fails the build.
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

hooks: [docs/hooks.py]
watch: [README.md, CHANGELOG.md, config/README.md]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [workflow]
          options:
            docstring_section_style: list
            extensions: [docs/defaults.py]
            heading_level: 3
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            line_length: 80
            show_bases: false
            show_root_heading: true
            show_source: false
